# C's waits for a descriptor go to the fiber scheduler.
require_relative "../support/extension"
require_extension "streams.c"

class Scheduler
  def initialize = @waiting = {}
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def block(*) = raise(NotImplementedError)
  def unblock(*) = raise(NotImplementedError)
  def kernel_sleep(*) = raise(NotImplementedError)
  def fiber_interrupt(*) = raise(NotImplementedError)

  def io_wait(io, events, _timeout)
    @waiting[io] = Fiber.current
    Fiber.yield
    events
  end

  def close
    @waiting.delete(IO.select(@waiting.keys).first.first).resume until @waiting.empty?
  end
end

log = []
Thread.new do
  Fiber.set_scheduler(Scheduler.new)
  (first_reader, first_writer), (second_reader, second_writer) = IO.pipe, IO.pipe
  Fiber.schedule { log << read_directly(first_reader) }
  Fiber.schedule do
    log << read_directly(second_reader)
    write_directly(first_writer, "first")
  end
  log << "both wait"
  write_directly(second_writer, "second")
end.join
p log
