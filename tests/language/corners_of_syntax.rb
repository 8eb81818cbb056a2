# Nested BEGIN blocks, `defined?` of several statements, `**` in a pattern, and what `lambda` refuses.
BEGIN { puts "outer"; BEGIN { puts "inner" } }
require_relative "../support/attempt"

p defined?((absent)), defined?((other; absent))
keys = Object.new
def keys.deconstruct_keys(wanted) = p(wanted).then { {} }
keys in {**}
keys in {**rest}
p rest
def wrap(&) = lambda(&)
attempt { wrap {} }
attempt { eval("1".encode("UTF-16LE")) }
