# A block with only required parameters gets too few arguments padded, too many dropped, and a lone Array spread.
def give(*arguments) = yield(*arguments)
def give_one(argument) = yield(argument)
Pair = Struct.new(:to_ary)

[[], [1], [1, 2], [1, 2, 3, 4], [[1]], [[1, 2, 3, 4]], [[1, 2], 3], [Pair.new([5, 6])], [*1..12]].each do |arguments|
  p [give(*arguments) { local ||= :unset }, give(*arguments) { |a| [a, local ||= 0] }, give(*arguments) { |a, b, c| [a, b, c] }]
end
p give_one([1, 2]) { |a,| a }, give_one(Class.new(Array).new(2, 7)) { |a, b| [a, b] }, give_one(nil) { |a, b| [a, b] }
