# Keywords may become a positional Hash, but a Hash never becomes keywords.
require_relative "../support/attempt"

def positional(hash) = hash
def keyed(a: 0) = a
def either(hash = :none, **keys) = [hash, keys]
attempt { positional(a: 1) }
attempt { positional(**{}) }
attempt { keyed({ a: 1 }) }
attempt { keyed(*[{ a: 1 }]) }
p either(a: 1), either({ a: 1 }), either({}), either(**{})
