# Arrays change in place, and refuse to when frozen.
require_relative "../support/attempt"
def edited(list = [1, 2, 3, 4]) = [yield(list), list]
attempt { [edited { _1.pop(2) }, edited { _1.shift(9) }, edited { _1.unshift(8, 9) }, edited { _1.insert(-2, 7) }, edited { _1.insert(6, 7) }] }
attempt { [edited { _1.delete_at(-2) }, edited { _1.delete(2) }, edited { _1.delete(9) { :none } }, edited { _1.slice!(1..2) }, edited { _1.slice!(9, 1) }] }
attempt { [edited { _1.fill(0, 3, 3) }, edited { |list| list.fill(1..2) { _1 * 10 } }, edited { _1.rotate!(-1) }, edited { _1.concat(_1, _1) }, edited(&:compact!)] }
attempt { [edited { _1.select!(&:even?) }, edited { _1.reject!(&:zero?) }, edited { |list| list.delete_if { _1 == 3 ? break : _1 == 1 } }, edited { _1.sort_by!(&:-@) }] }
attempt { [Array.new(2), Array.new(2, :a), Array.new(3) { _1 * 2 }, Array.new([1]), Array(nil), Array(1..2), Array(a: 1), Class.new(Array)[1].to_a.class] }
attempt { [1].freeze << 2 }
attempt { [1].freeze.map! { _1 } }
attempt { [1].insert(-3, 0) }
attempt { Array.new(-1) }
attempt { Array.new(2**62) }
