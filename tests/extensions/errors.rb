# C sees, chooses and replaces exceptions, and its methods are in backtraces.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "unwinding.c"

p protect_and_drop { 1 }, protect_and_drop { raise IOError, "dropped" }, $!

handler = ->(error) { [error.class, $!.equal?(error)] }
p rescuing_two(handler) { raise KeyError }, rescuing_two(handler) { raise NotImplementedError }, $!
attempt { rescuing_two(handler) { raise IOError, "not listed" } }
attempt { rescuing(handler) { raise NotImplementedError, "not a StandardError" } }

attempt { ensuring(-> { p $! }) { raise "seen by the clean-up" } }
attempt { ensuring(-> { protect_and_drop { raise "inner" } }) { raise "outer" } }
p(ensuring(-> { raise "second" }) { raise "first" }) rescue p [$!, $!.cause]
p(rescuing(proc { raising("text") }) { raise "first" }) rescue p [$!, $!.cause]
p catch(:other) { ensuring(-> { throw :other, :replaced }) { raise "lost" } }
attempt { throwing(:nowhere, 1) }

ensuring(-> {}) { raising(1) } rescue p $!.backtrace_locations.map(&:label)
p protect_and_drop { exit 3 }.last.status
