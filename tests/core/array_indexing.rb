# Arrays are read and written by index, length, range and sequence.
require_relative "../support/attempt"
list = [0, 1, 2, 3, 4]
attempt { [list[-1], list[5], list[1, 2], list[5, 1], list[6, 1], list[1, -1], list[1..-2], list[3...], list[-9..], list[3..1], list[1.9], list[(0..).step(2)], list[(-1..0).step(-2)]] }
attempt { [list.first(2), list.last(9), list.take(0), list.drop(3), list.values_at(0, -1, 3..6), list.fetch(9, :none), list.fetch(9) { _1 * 2 }, [[1, [2]]].dig(0, 1, 0)] }
attempt { [[7, 8], [1, 2, 9], [1..3, [7, 8]], [7, 0, [9]], [-2.., []], [2...2, nil]].map { |*place, value| list.dup.tap { _1[*place] = value } } }
attempt { list.dup[-6] = 1 }
attempt { list.dup[-6..1] = 1 }
attempt { list.dup[1, -1] = 1 }
attempt { list.fetch(-6) }
attempt { list.first(-1) }
attempt { list["a"] }
attempt { list.dig(0, 0) }
