# Non-blocking fibers hand their sleeps, stream waits, locks, queues and joins to the scheduler.
Warning[:experimental] = false

class Scheduler
  def initialize
    @ready = []
    @readers = {}
    @sleepers = {}
  end

  def fiber(&) = Fiber.new(&).tap(&:resume)
  def block(blocker, _timeout) = (puts "block on a queue" if Queue === blocker) || Fiber.yield
  def unblock(_blocker, fiber) = @ready << fiber
  def fiber_interrupt(fiber, error) = @readers.delete(@readers.key(fiber)) && (@ready << Fiber.new { fiber.raise(error) })

  def kernel_sleep(seconds = nil)
    @sleepers[Fiber.current] = seconds if seconds
    Fiber.yield
  end

  def io_wait(io, events, _timeout)
    @readers[io] = Fiber.current
    Fiber.yield
    events
  end

  # Time is only an order here.
  def close
    loop do
      readable, = IO.select(@readers.keys, nil, nil, 0)
      sleeper, = @sleepers.min_by { |_, seconds| seconds }
      fiber = @ready.shift || (readable && @readers.delete(readable[0])) || (@sleepers.delete(sleeper) && sleeper) or break
      fiber.resume if fiber.alive?
    end
  end
end

Thread.new do
  Fiber.set_scheduler(Scheduler.new)
  reader, writer = IO.pipe
  idle, _idle_writer = IO.pipe
  queue = Queue.new
  mutex = Mutex.new
  condition = ConditionVariable.new
  Fiber.schedule { p reader.gets }
  Fiber.schedule { p queue.pop }
  Fiber.schedule { mutex.synchronize { condition.wait(mutex) && puts("signalled") } }
  Fiber.schedule { mutex.synchronize { sleep 300 } }
  Fiber.schedule { mutex.synchronize { condition.signal } }
  Fiber.schedule { sleep(200) && (queue << :item) }
  Fiber.schedule { sleep(100) && writer.puts("line") }
  Fiber.schedule { p [Fiber.blocking?, Fiber.blocking { Fiber.current_scheduler }] }
  Fiber.schedule { p((idle.read rescue $!.class)) }
  Fiber.schedule { idle.close }
  puts "scheduled"
end.join
p Fiber.scheduler
