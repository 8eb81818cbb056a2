# A hot `yield` takes other blocks, lambdas, symbols, methods, and none.
require_relative "../support/attempt"

def apply(value) = yield(value)
def triple(n) = n * 3
total = 0
25_000.times { |i| total += apply(i) { it + 1 } }
blocks = [proc { |a, b| b || a }, ->(n) { return -n }, :succ, method(:triple)]
5_000.times { |i| total += apply(i, &blocks[i & 3]) }
p total, apply([1, 2]) { |a, b| a + b }
attempt { apply(1) }
