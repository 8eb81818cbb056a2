# C methods take, check and pass on arguments and keywords.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "calls.c"

public def target(*arguments, **keywords, &block) = [arguments, keywords, block&.call]

p scan(1, 2), scan(1, 2, 3, 4, 5, key: 6) { nil }, scan(1, { key: 2 }), scan(1, 2, **{})
attempt { scan(1) }
attempt { scan(1, key: 2) }

options = { width: 1, height: 2 }
p sized(width: 1), sized(**options), options
attempt { sized(height: 2) }
attempt { sized(width: 1, depth: 3) }
attempt { sized(options) }

p relay(1, key: 2) { :block }, relay(1, { key: 2 }), relay
p listed, listed(1, key: 2), eight(*1..8), %i[scan listed eight].map { method(it).arity }
attempt { eight(1) }

class Thing
  prepend Described

  def describe(value, key: nil) = [value, key, yield]
end
p Thing.new.describe(1, key: 2) { 3 }
attempt { Object.new.extend(Described).describe rescue $!.class }
