# `raise` takes a message, a class or an instance, and passes keywords to the class.
require_relative "../support/attempt"

class Detailed < StandardError
  def initialize(code:) = super("code #{code}")
end
attempt { raise }
attempt { raise Detailed, code: 7 }
attempt { raise IOError.new("old"), "new" }
attempt { raise Object }
attempt { raise cause: nil }
attempt { raise IOError, "traced", ["somewhere"] rescue $!.backtrace }
attempt { "text".freeze << "more" }
attempt { KeyError.new("missing").key }
attempt { SystemExit.new(false, "bye").then { [it.status, it.message] } }
