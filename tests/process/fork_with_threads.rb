# In a forked child the forking thread is the main one, the others are dead, and what they held is free.
lock = Mutex.new
queue = Queue.new
holder = Thread.new { lock.synchronize { queue.pop } }
Thread.pass until holder.stop?

Process.wait(fork do
  p holder.alive?, Thread.list == [Thread.current], lock.locked?
  GC.start
  reader = Thread.new { queue.pop }
  Thread.pass until reader.stop?
  queue << :to_the_new_thread
  p reader.value
end)

Thread.new do
  if (child = fork)
    Process.wait(child)
    p $?.success?
  else
    p Thread.main == Thread.current
    trap(:USR1) { puts "trapped" }
    Process.kill(:USR1, $$)
    sleep 0.05
    GC.start
  end
end.join

queue << :to_the_holder
p holder.value
