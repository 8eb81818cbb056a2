# Endless recursion through C is a SystemStackError, on every kind of stack.
require_relative "../support/extension"
require_extension "unwinding.c"

def overflow = protect_and_drop { recurse }.last.class

p overflow, Thread.new { overflow }.value, Fiber.new { overflow }.resume
