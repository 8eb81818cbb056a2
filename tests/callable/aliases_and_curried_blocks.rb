# An alias shows where its method was defined, and a curried lambda passes on the block of its last call.
require_relative "../support/warnings"

class Parent
  def original = nil
end

class Child < Parent
  alias other original
end
puts Child.new.method(:other).inspect[/.*\(\)/]
curried = ->(a, b, &block) { block.call(a + b) }.curry
warnings { curried.call(1) { :early } }
p curried[1].call(2) { it * 10 }
