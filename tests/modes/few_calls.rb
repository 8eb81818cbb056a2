# Probe: too cold to be compiled, unless compilation is eager.
def double(number) = number * 2

10.times { |i| puts double(i) }
