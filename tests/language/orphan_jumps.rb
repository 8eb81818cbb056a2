# A `break` or `return` whose target has gone is a LocalJumpError.
require_relative "../support/attempt"

def returner = proc { return 1 }
def keep(&block) = block
def yielder = yield
[returner, keep { break 2 }].each do |orphan|
  orphan.call
rescue LocalJumpError => e
  p [e.message, e.reason, e.exit_value]
end
attempt { yielder }
