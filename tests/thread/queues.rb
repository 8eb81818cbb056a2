# Queues hand items between threads, wait when full or empty, and release their waiters on closing.
require_relative "../support/attempt"

queue = SizedQueue.new(2)
readers = Array.new(3) { Thread.new { total = 0; while (n = queue.pop) do total += n end; total } }
1.upto(500) { queue << it }
queue.close
p readers.sum(&:value)
attempt { queue << 1 }
attempt { Queue.new.pop(true) }
attempt { Queue.new.pop(timeout: 0.01) }
attempt { SizedQueue.new(1).push(1).push(2, timeout: 0) }
attempt { Queue.new([1, 2]).pop }
