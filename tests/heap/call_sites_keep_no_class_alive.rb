# A call site's cache keeps alive no anonymous class, and no object with a singleton class. (modes: interpreted, stress)
Payload = Struct.new(:kind)
module Greeting
  def greet = 1
end
class Base
  def greet = 2
end
def use(object) = object.greet

def holder(kind) = Object.new.tap { _1.instance_variable_set(:@payload, Payload.new(kind)) }
def extended = use(holder(:extended).extend(Greeting))
def singleton = use(holder(:singleton).tap { |object| def object.greet = 3 })

def anonymous
  subclass = Class.new(Base) { def greet = super + 0 }
  subclass.instance_variable_set(:@payload, Payload.new(:anonymous))
  use(subclass.new)
end

KEPT = Class.new(Base) { def greet = super + 2 }.then { [_1] }
# The thread's stack, with any stale word on it, is gone when it ends.
Thread.new { use(KEPT[0].new) && %i[extended singleton anonymous].each { |name| 2.times { send(name) } } }.join
3.times { GC.start }
p ObjectSpace.each_object(Payload).map(&:kind).tally, use(KEPT[0].new), extended, singleton, anonymous
