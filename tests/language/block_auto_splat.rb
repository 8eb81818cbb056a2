# A block with several parameters spreads a lone Array over them.
def give(value) = yield(value)
[[1, 2, 3], [1], [], 7].each do |value|
  p [give(value) { |a| a }, give(value) { |a,| a }, give(value) { |a, b| [a, b] }, give(value) { |*a| a }]
  p [give(value) { |a, *b, c| [a, b, c] }, give(value) { |a = 5, b = 6| [a, b] }, give(value) { |a, k: 0| [a, k] }]
end
