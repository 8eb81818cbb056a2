# A keyword rest takes a fresh Hash of what is left, and `**nil` refuses keywords.
require_relative "../support/attempt"

def collect(a: 0, **rest) = [a, rest]
def mutate(**rest) = rest[:added] = true
def refuse(hash, **nil) = hash
p collect, collect(b: 2, a: 1, "c" => 3), collect(**nil)
options = { a: 1 }
mutate(**options)
p options
attempt { refuse(1, a: 1) }
attempt { refuse({ a: 1 }) }
