# Copies of one method are traced alike, and run as usual afterwards, even if those that were traced have died.
def make = Class.new { def double(number) = number > 0 ? number * 2 : 0 }.new

events = []
TracePoint.new(:call, :return) { events << it.event if it.method_id == :double }.enable do
  p make.double(1), make.double(2)
  GC.start
  p make.double(3)
  GC.start
end
p make.double(4), events
