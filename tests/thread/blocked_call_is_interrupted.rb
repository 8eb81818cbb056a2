# A thread that waits in a system call lets others run, and can be raised in.
reader, _writer = IO.pipe
waiter = Thread.new { reader.read rescue $!.message }
Thread.pass until waiter.stop?
waiter.raise("enough")
p waiter.value
