# `Thread#[]` belongs to a fiber, thread variables to a thread, and fiber storage is inherited.
Thread.current[:a] = 1
Thread.current.thread_variable_set(:b, 2)
Fiber[:c] = 3
read = proc { [Thread.current[:a], Thread.current.thread_variable_get(:b), Fiber[:c]] }
p read.call, Fiber.new(&read).resume, Thread.new(&read).value
