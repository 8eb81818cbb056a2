# An exception raised into a thread that is running a finalizer arrives once that is over.
main = Thread.current
started = Queue.new
raiser = Thread.new { started.pop && main.raise("from outside") }
def litter(finalizer) = 20.times { ObjectSpace.define_finalizer(Object.new, finalizer) }
begin
  litter(proc { (started << true) && raiser.join })
  GC.start
  sleep 2
rescue RuntimeError => e
  puts e.message
end
