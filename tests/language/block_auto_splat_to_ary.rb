# Spreading over a block's parameters asks `to_ary`, and checks its answer.
require_relative "../support/attempt"

Wrapper = Struct.new(:to_ary)
def give(value) = yield(value)
attempt { give(Wrapper.new([1, 2])) { |a, b| [a, b] } }
attempt { give(Wrapper.new(nil)) { |a, b| [a.class, b] } }
attempt { give(Wrapper.new(3)) { |a, b| [a, b] } }
