# An extension in C++ builds, and throws and catches its own exceptions, also in a fiber.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "cxx.cpp"

stack = Stack.new
100.times { stack << "value #{it}" }
500.times { Stack.new << stack }
2.times { churn }
p Stack::GREETING, stack.at(0), stack.at(99), Stack.destroyed > 400
attempt { stack.at(100) }
attempt { Fiber.new { stack.at(101) }.resume }

log = []
p guarded(log) { :finished }, guarded(log) { break :broke }
attempt { guarded(log) { guarded(log) { raise "raised" } } }
p log.tally
