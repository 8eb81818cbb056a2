# Runaway recursion in a fiber or a thread is an exception.
def dive = [1].each { send(:dive) }
guarded = proc { begin; dive; rescue SystemStackError => e; e.class; end }
p Fiber.new(&guarded).resume, Thread.new(&guarded).value
