# Recursion in C alone is a SystemStackError too, on every kind of stack and from compiled code.
require_relative "../support/extension"
require_extension "unwinding.c"

def descend(depth)
  recurse_in_c(depth)
rescue SystemStackError => error
  error.class
end

p descend(2**40), Thread.new { descend(2**40) }.value, Fiber.new { descend(2**40) }.resume
p 20_000.times.sum { descend(3) }, descend(2**40), descend(5)
