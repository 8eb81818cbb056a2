# A lazy Enumerator computes no more than is asked for.
require_relative "../support/attempt"
naturals = (1..).lazy
attempt { [naturals.map { _1 * 2 }.select { _1 % 3 == 0 }.first(2), naturals.reject(&:odd?).drop(1).take(2).to_a, naturals.flat_map { [_1, -_1] }.take_while { _1 < 3 }.force] }
attempt { [naturals.zip(%w[a]).first(2), naturals.with_index.first(2), naturals.uniq { _1 / 2 }.first(3), naturals.grep(3..4).first(2), naturals.each_slice(2).first(2), naturals.eager.class] }
attempt { [naturals.map { _1 }.take(3), naturals.take(3).size, naturals.select { true }.size, naturals.each_slice(2), [].tap { |seen| naturals.map { seen << _1 }.take(2).to_a }] }
attempt { naturals.map }
