# Enumerable builds on `each`, which may yield several values at once.
require_relative "../support/attempt"
class Mixed
  include Enumerable
  def each = (yield 1; yield 2, 3; yield; self)
end
numbers = (1..6).each
attempt { [Mixed.new.to_a, Mixed.new.map { |first| first }, Mixed.new.select { true }, Mixed.new.first(2), Mixed.new.each_with_index.to_a, Mixed.new.include?([2, 3]), Mixed.new.compact] }
attempt { [numbers.inject(:*), numbers.inject(10) { _1 - _2 }, numbers.inject(1, :-), numbers.sum, numbers.count(&:odd?), numbers.find(&:even?), numbers.find_index(3), numbers.min(2), numbers.minmax_by(&:-@)] }
attempt { [numbers.partition(&:odd?), numbers.group_by { _1 % 3 }, numbers.flat_map { [_1, 0] }, numbers.filter_map { _1 if _1 > 4 }, numbers.grep(2..3), numbers.grep_v(2..5, &:-@), %w[a b a].tally] }
attempt { [numbers.each_slice(4).to_a, numbers.each_cons(5).to_a, numbers.each_slice(4).size, numbers.zip(7..8).last, numbers.drop_while { _1 < 5 }, numbers.cycle(2).size, numbers.uniq { _1 % 2 }] }
attempt { [numbers.chunk { _1 / 3 }.to_a, numbers.slice_when { _2 == 3 }.to_a, numbers.chunk_while { _1 != 4 }.to_a, numbers.slice_before(3).to_a, numbers.slice_after(&:even?).to_a] }
attempt { numbers.each_slice(0) }
attempt { numbers.first(-1) }
