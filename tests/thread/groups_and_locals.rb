# Threads inherit their group, and keep fiber-local and thread-wide variables apart.
require_relative "../support/attempt"

group = ThreadGroup.new
gate = Queue.new
outer = Thread.new { gate.pop && Thread.new { Thread.current.group }.value }
p group.add(outer).list == [outer]
gate << true
p outer.value.equal?(group), Thread.main.group.equal?(ThreadGroup::Default)
attempt { group.enclose.add(Thread.main) }

Thread.current[:local] = 1
Thread.current.thread_variable_set(:wide, 2)
Fiber[:inherited] = 3
p Fiber.new { [Thread.current[:local], Thread.current.thread_variable_get(:wide), Fiber[:inherited]] }.resume
p Thread.new { [Thread.current.keys, Thread.current.thread_variables, Fiber[:inherited]] }.value
attempt { Thread.current.fetch(:absent) }
attempt { Thread.new {}.join.freeze[:local] = 1 }
