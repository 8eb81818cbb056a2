# `raise` takes a message, a class or an instance.
require_relative "../support/attempt"

attempt { raise }
attempt { raise IOError.new("old"), "new" }
attempt { raise Object }
attempt { raise cause: nil }
attempt { raise IOError, "traced", ["somewhere"] rescue $!.backtrace }
attempt { "text".freeze << "more" }
attempt { KeyError.new("missing").key }
attempt { SystemExit.new(false, "bye").then { [it.status, it.message] } }
