# Arrays combine as sequences, sets and tables.
require_relative "../support/attempt"
attempt { [[1] + [2], [1, 2] * 2, [1, [2, [3]]] * ",", [1, [2, [3, [4]]]].flatten(2), [1, 2].zip([3], 4..), [[1, 2], [3, 4]].transpose, [1, 2].product([3, 4], [5])] }
attempt { [[1, 1.0, 2, 1] - [1], [1, 2, 1] & [1, 3], [1, 1] | [2], [*1..40].intersection([*20..60], [39, 40, 41]), [1, 2, 3].uniq(&:odd?), [1].intersect?([1.0])] }
attempt { [[1, 2, 3].combination(2).to_a, [1, 2, 3].permutation(2).to_a, [1, 2].repeated_combination(2).to_a, [1, 2].repeated_permutation(2).to_a, [*1..9].combination(4).size] }
attempt { [[0.1] * 10, [1, 1 / 2r], [1, 2.5, 1e100, -1e100], [2**62, 2**62], []].map(&:sum) + [[[1], [2]].sum([]), [1, 2].sum { _1 * 0.1 }, [0.1].*(10).each.sum] }
attempt { [[1, 2] <=> [1, 3], [1] <=> [1, 0], [1] <=> ["a"], [1] == [1.0], [1].eql?([1.0]), { [1, ["a"]] => 1 }[[1, ["a"]]], [[1, 2]].assoc(1), [[1, 2]].to_h] }
attempt { [[1, 2], [3]].transpose }
attempt { [1].zip(1) }
attempt { [1] * -1 }
attempt { ["a"].sum }
attempt { [[1]].to_h }
