# A load after a store sees it when two names turn out to be one object.
Cell = Struct.new(:value)
class Box
  attr_accessor :value
end
def overwrite(a, b)
  a.value = 1
  b.value = 2
  a.value
end
[Box, Cell].each do |kind|
  first = kind.new
  second = kind.new
  total = 0
  30_000.times { |i| total += overwrite(first, i < 25_000 ? second : first) }
  p total
end
