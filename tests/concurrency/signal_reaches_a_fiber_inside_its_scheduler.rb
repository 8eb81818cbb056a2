# A fiber that is signalled while its scheduler is doing blocking work on the way to sleep is still unblocked.
class Signalling
  def initialize(condition) = @condition = condition
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def kernel_sleep(*) = Fiber.blocking { Thread.new { @condition.signal }.join } && Fiber.yield
  def block(*) = Fiber.yield
  def unblock(_blocker, fiber) = @ready = fiber
  def io_wait(_io, events, _timeout) = events
  def fiber_interrupt(fiber, error) = fiber.raise(error)
  def close = @ready&.resume
end

mutex = Mutex.new
condition = ConditionVariable.new
was_woken = false
Thread.new do
  Fiber.set_scheduler(Signalling.new(condition))
  Fiber.schedule do
    mutex.synchronize { condition.wait(mutex) }
    was_woken = true
  end
end.join
p was_woken
