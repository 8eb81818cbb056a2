# `handle_interrupt` holds an exception back until its block ends.
inside = Queue.new
resume = Queue.new
worker = Thread.new do
  Thread.handle_interrupt(IOError => :never) do
    inside << true
    resume.pop
    p Thread.pending_interrupt?
  end
rescue IOError => e
  e.message
end
inside.pop
worker.raise(IOError, "late")
resume << true
p worker.value
