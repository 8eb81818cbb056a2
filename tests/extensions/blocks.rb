# C yields to blocks, keeps them, and makes its own.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "calls.c"

p pairs(2) { |index, square| p [index, square] }
p pairs(4).size, pairs(4).to_a, pairs(9).lazy.map { |_, square| square }.select(&:odd?).first(2)
p once([1, 2]) { |_, second| second }, once(1, &:succ), once(2, &3.method(:+)), once([1], &->(list) { list })
attempt { once(1) }
attempt { captured }

p first_above([1, 5, 9], 4), first_above(1.., 100), first_above([1], 4)
attempt { first_above([1, "two"], 4) }

def counter(count) = captured { count += 1 }

count, collect = counter(10), collector
collect.call("first".dup, 2)
churn
[3, 4].each(&collect)
p count.call, count.call, collect.call, collect.lambda?
