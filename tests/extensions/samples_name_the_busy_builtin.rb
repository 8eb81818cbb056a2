# A sample that is taken during a built-in method names that, and not whatever runs next.
require_relative "../support/extension"
require_extension "tools.c"

NUMBERS = Array.new(50_000) { it * 7919 % 50_021 }
def sorts = NUMBERS.sort
def innocent = 10.times { it }

sample_at_once_every(1000)
[sorts, innocent] while SAMPLES.size < 30
sample_at_once_every(0)
p SAMPLES.tally.max_by(&:last).first
