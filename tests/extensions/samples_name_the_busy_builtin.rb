# A sample that is taken during a built-in method names that, and not whatever runs next.
require_relative "../support/extension"
require_extension "tools.c"

# The timer fires only at the kernel's ticks, which on a busy machine can keep missing work that is shorter than one.
NUMBERS = Array.new(500_000) { it * 7919 % 500_009 }
def sorts = NUMBERS.sort
def innocent = 10.times { it }

sample_at_once_every(1000)
[sorts, innocent] while SAMPLES.size < 30
sample_at_once_every(0)
p SAMPLES.tally.max_by(&:last).first
