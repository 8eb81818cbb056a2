# A thread that is killed inside the block of `IO.popen` does not wait for the command.
children = Queue.new
thread = Thread.new { IO.popen(%w[sleep 20]) { (children << it.pid) && sleep } }
child = children.pop
p thread.kill.join(10) == thread
Process.kill(:KILL, child)
