# Under a fiber scheduler, a fiber that requires a file which another is loading waits for it.
require "tempfile"

class TakeTurns
  def initialize = @ready = []
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def kernel_sleep(*) = (@ready << Fiber.current) && Fiber.yield
  def block(*) = Fiber.yield
  def unblock(_blocker, fiber) = @ready << fiber
  def io_wait(_io, events, _timeout) = events
  def fiber_interrupt(fiber, error) = fiber.raise(error)
  def close = (@ready.shift.resume until @ready.empty?)
end

Tempfile.create(["feature", ".rb"]) do |file|
  File.write(file.path, "sleep 0.01; $loaded = true")
  seen = []
  Thread.new do
    Fiber.set_scheduler(TakeTurns.new)
    3.times { Fiber.schedule { seen << [require(file.path), $loaded] } }
  end.join
  p seen
end
