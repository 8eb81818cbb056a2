# A site that sees ever more classes and kinds of method calls the right one.
class Reader
  attr_reader :size

  def initialize = @size = 7
end
class Ghost
  def method_missing(name) = name.size
end
receivers = [Reader.new, "ab", [1], { a: 1 }, :abc, Ghost.new, Struct.new(:size).new(9), 1..5]
receivers += Array.new(4) { |n| Class.new { define_method(:size) { n } }.new }
totals = Array.new(receivers.size, 0)
36_000.times do |i|
  index = i % (i / 3_000 + 1)
  totals[index] += receivers[index].size
end
p totals
