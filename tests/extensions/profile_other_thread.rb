# rb_profile_thread_frames reads the frames of a thread that is not running.
require_relative "../support/extension"
require_extension "thread_frames.c"

def outer(queue) = inner(queue)
def inner(queue) = queue.pop

queue = Queue.new
thread = Thread.new { 5000.times { outer([1]) } && outer(queue) }
Thread.pass until thread.stop?
p thread_labels(thread).grep(/outer|inner/)
queue.close
p thread_labels(thread.join)
