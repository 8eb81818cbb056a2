# Bare `super` passes the parameters' current values, and the block.
require_relative "../support/attempt"

class Base
  def call(*list, **keys) = [list, keys, block_given? && yield]
end
class Child < Base
  def call(a, b = 2, *rest, key: 3, **others)
    a += 10
    rest << :added
    [super, [1].map { super }, super(), super(&nil)]
  end
end
Child.new.call(1, extra: 4) { :block }.each { p it }
Child.remove_method(:call)
Child.define_method(:call) { super }
attempt { Child.new.call }
