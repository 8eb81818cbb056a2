# Probe: hot enough that a JIT left on would compile it.
def double(number) = number * 2

total = 0
2_000_000.times { |i| total += double(i) }
puts total
