# Classes and objects that hot code has met can be collected, and the code goes on being right.
MET = ObjectSpace::WeakMap.new
Base = Class.new { def value = 0 }
12.times { eval "def call#{_1}(receiver) = receiver.value + 1" }

def meet(index)
  receiver = index.even? ? Class.new(Base) { def value = 1 }.new : Base.new.tap { _1.define_singleton_method(:value) { 1 } }
  MET[index.even? ? receiver.class : receiver] = index
  2.times.map { (Array.new(600) { send(:"call#{index}", receiver) }.uniq.tap { sleep 0.01 }) }.uniq
end

p Thread.new { Array.new(12) { meet(_1) }.uniq }.value
sleep 0.1
3.times { GC.start }
p MET.size < 4
p Array.new(12) { |index| Array.new(20) { send(:"call#{index}", Class.new(Base).new) }.uniq }.uniq
