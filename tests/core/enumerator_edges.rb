# Sizes, descriptions and endings of Enumerators, where they are easily got wrong.
require_relative "../support/attempt"
p [1].each.with_object(unit: 1), [1].each.with_object("unit" => 1), (1..2).lazy.filter { }.collect { }
p Enumerator.product(1.., "a".."b").size, Enumerator.product("a".."b", 1..).size, [1].chain(Object.new).size
p ([1].each + [2]).respond_to?(:next), Enumerator::Generator.new(proc { it << 1 }).to_a
attempt { {}.cycle("twice").size }
attempt { [].each.first(2**62) }
attempt { [].inject(1, 2) }

finished = [].each
first, second, third = Array.new(3) { finished.next rescue $! }
p first.cause, second.cause.equal?(first), third.cause.equal?(first)

Hoarder = Struct.new(:kept) { def each(&block) = self.kept = block }
attempt { Hoarder.new.tap(&:first).kept.call }

class Integer
  alias times_as_built *
  def *(other) = times_as_built(other) + 1
end
p [2, 3].inject(:*), (2..3).inject(:*), Complex(2, 3) * Complex(4, 5)
