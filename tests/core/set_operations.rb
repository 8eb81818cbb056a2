# A Set holds each element once, in order of arrival.
require_relative "../support/attempt"
set = Set[1, 2, 3]
attempt { [set, set | [4], set & [3, 2, 9], set - [1], set ^ [3, 4], set.dup.add?(1), set.dup.delete(2), Set.new(1..2) { _1 * 2 }, [1, 1].to_set, Set[Set[1], 2].flatten, set.dup.map!(&:odd?)] }
attempt { [set == Set[3, 2, 1], set <= Set[1, 2, 3], set > Set[1], set <=> Set[9], set.disjoint?([4]), set === 2, { set => 1 }[Set[3, 2, 1]], set.classify(&:odd?), Set[1, 2, 4].divide { (_1 - _2).abs == 1 }] }
attempt { set.dup.freeze << 4 }
attempt { set.dup.then { |copy| copy.each { copy << 9 } } }
attempt { set <= [1] }
attempt { Set.new(1) }
