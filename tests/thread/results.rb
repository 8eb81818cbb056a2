# A thread ends with a value or an exception, which `join` and `value` pass on.
require_relative "../support/attempt"

Thread.report_on_exception = false
p Thread.new(1, b: 2) { |a, b:| a + b }.value
failed = Thread.new { raise IOError, "lost" }
attempt { failed.join }
p failed.status, failed.alive?
sleeper = Thread.new { sleep }
p sleeper.join(0.01)
Thread.pass until sleeper.stop?
p sleeper.status, sleeper.backtrace, Thread.list.size
p sleeper.kill.value, sleeper.status
attempt { Thread.current.join }
attempt { Thread.new }
attempt { Thread.new { throw :nowhere }.join }
