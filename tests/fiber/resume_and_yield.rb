# Values and exceptions pass both ways between a fiber and its resumer.
require_relative "../support/attempt"

fiber = Fiber.new { |a, b| p Fiber.yield(a + b); p Fiber.yield; :done }
p fiber.resume(1, 2), fiber.resume(3, 4), fiber.resume, fiber.alive?
attempt { fiber.resume }
attempt { Fiber.new { raise "inside" }.resume }
attempt { Fiber.yield }
attempt { Fiber.new { Fiber.current.resume }.resume }
attempt { Fiber.new { break }.resume }
guarded = Fiber.new { begin; Fiber.yield; rescue IOError; Fiber.yield $!; ensure; puts "ensured"; end }
guarded.resume
p guarded.raise(IOError, "sent"), guarded.kill.alive?
