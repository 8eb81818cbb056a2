# A Range answers from its ends where it can.
require_relative "../support/attempt"
attempt { [(1..3).to_a, ("a"..."d").to_a, (:a..:c).to_a, (1..).first(2), (1...9).last(2), (1..3).reverse_each.to_a, (1..10**20).sum, (1...4.5).size, (1..).size, ("a".."z").size] }
attempt { [(1..3) === 2.5, ("a".."z").include?("bb"), ("a".."z").cover?("bb"), (1..5).cover?(2...6), (1...5).cover?(1..5), (..5).cover?(..4), (1..3).overlap?(3..), (1...3).overlap?(3..4)] }
attempt { [(1...5).minmax, (5..1).max, (1.0..2.5).max, (1..5).max(2), (1..5).min { |left, right| right <=> left }, (1..).count, (1..9).count(&:odd?), (1..2).eql?(1..2.0), (1..2) == (1..2.0)] }
attempt { [(1..100).bsearch { _1 * _1 >= 50 }, (0.0..).bsearch { _1 >= 2.5 }, (1..).bsearch { 1000 <=> _1 }, (..0).bsearch { _1 >= -70 }, (nil..nil), (1..), ("a"..."b").to_s, Range.new(1, 2).frozen?] }
attempt { (1.0..2).each { break } }
attempt { (1..).to_a }
attempt { (..1).first }
attempt { (1.0...2.0).max }
attempt { Range.new(1, "a") }
