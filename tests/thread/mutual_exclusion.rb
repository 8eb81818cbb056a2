# A Mutex admits one thread at a time, and a ConditionVariable gives it back after a wait.
require_relative "../support/attempt"

lock = Mutex.new
count = 0
Array.new(4) { Thread.new { 100.times { lock.synchronize { seen = count; Thread.pass; count = seen + 1 } } } }.each(&:join)
p count
changed = ConditionVariable.new
waiter = Thread.new { lock.synchronize { changed.wait(lock) until count.zero?; lock.owned? } }
Thread.pass until waiter.stop?
lock.synchronize { count = 0; changed.signal }
p waiter.value
attempt { lock.synchronize { lock.lock } }
attempt { lock.unlock }
Thread.new { lock.lock }.join
p lock.locked?
