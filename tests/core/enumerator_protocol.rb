# An Enumerator replays a method call, as a whole or one element at a time.
require_relative "../support/attempt"
def drain(enumerator) = [enumerator.next, enumerator.peek, enumerator.next, loop { enumerator.next }, enumerator.rewind.next]
attempt { [[1, 2].each, [1].each_slice(2), 3.times.with_index(1), [1].each + [2], Enumerator.product([1], [2]), loop.size, [1, 2].each.size, [1].to_enum.size] }
attempt { [%w[a b].map.with_index(1) { |letter, index| letter * index }, [1, 2].each.with_object([]).to_a, [1, 2].select.each_with_index { |_, index| index == 1 }] }
attempt { [Enumerator.produce(1) { _1 * 2 }.take(4), ([1].each + [2]).to_a, Enumerator.product([1, 2], 3..4).to_a, Enumerator.new(2) { |out| out << 1 << 2 }.then { [_1.size, _1.to_a] }] }
attempt { drain(Enumerator.new { |out| out << 1; out.yield(2, 3); :done }) }
attempt { [].each.next }
