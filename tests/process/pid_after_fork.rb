# A child has its own id, even if its parent had asked for one.
parent = Process.pid
Process.wait(fork { exit!(Process.pid != parent && Process.pid == $$ && Process.ppid == parent) })
p $?.success?, Process.pid == parent
