# No values, and several, reach procs and lambdas through Enumerable and Lazy as each method defines.
class Yields
  include Enumerable
  def initialize(*values) = @values = values
  def each = yield(*@values)
end

sources = [Yields.new, Yields.new([1, 2]), Yields.new(1, 2), { 1 => 2 }.each]
calls = [[:find], [:group_by], [:each_entry], [:min_by], [:cycle, 2], [:grep, Object], [:zip, [3]], [:map]]
calls.each do |name, *arguments|
  seen = []
  blocks = [proc { |*all| seen << all }, ->(a, b) { seen << [a, b] }, ->(a, b = 0, c = 0) { seen << [a, b, c] }]
  sources.product(blocks) do |source, block|
    source.public_send(name, *arguments, &block)
  rescue ArgumentError
    seen << :refused
  end
  puts "#{name}: #{seen}"
end

pairs = [7].each_with_index.lazy
[pairs.select { 1 }, pairs.take(1), pairs.uniq, pairs.zip([1]), pairs.with_index, pairs.map { |*all| all },
 pairs.grep(Array) { it }, [7].lazy.flat_map { pairs }, Yields.new.lazy].each do |lazy|
  p lazy.map { |*all| all }.to_a
end
p([5, 6].lazy.each_with_index { |element, index| p [element, index] })
