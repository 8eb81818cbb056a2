# A hot sum goes on correctly when its operands change type.
def add(a, b) = a + b
total = 0
30_000.times do |i|
  total = add(total, i < 25_000 ? i : 0.5)
  p total if i % 5_000 == 4_999
end
p add("a", "b"), add([1], [2]), add(2**64, 1)
