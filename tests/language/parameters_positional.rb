# Required parameters on both sides are filled before optional ones and the rest.
require_relative "../support/attempt"

def spread(a, b = :b, c = :c, *rest, z) = [a, b, c, rest, z]
(0..6).each { |count| attempt { spread(*1..count) } }
