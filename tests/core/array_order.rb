# Arrays sort and search by `<=>` or by a block.
require_relative "../support/attempt"
attempt { [[3, 1.5, 2**64, -1].sort, %w[b a c].sort { |left, right| right <=> left }, %w[ccc a bb].sort_by(&:size), [3, 1, 2].max(2), [3, 1, 2].minmax, [].min, %w[a bb].max_by(&:size)] }
attempt { [[1, 3, 5].bsearch { _1 >= 2 }, [1, 3, 5].bsearch { 5 <=> _1 }, [1, 3].bsearch_index { _1 > 9 }, [1, 2, 1].rindex(1), [1, 2].index(&:even?), [1, 2, 3].rfind(&:odd?)] }
attempt { [[1, nil].all?, [1, 2].all?(Integer), [nil, 1].one?, [].none?, [1, 2].any? { _1 > 1 }, [1, 2, 1].count(1), [1, 2, 3].take_while(&:odd?), [1, 2].cycle.first(3)] }
attempt { [1, "a"].sort }
attempt { [1, nil].max }
attempt { [1, 2].sort { nil } }
attempt { [1].bsearch { "a" } }
