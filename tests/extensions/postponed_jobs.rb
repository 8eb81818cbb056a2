# A postponed job runs once, at a safe point, also when a signal handler asks for it during a hot loop.
require_relative "../support/extension"
require_extension "tools.c"

p request_twice
Thread.pass
p SAMPLES.size

def busy
  count = 0
  count += 1 while count < 100_000
end

SAMPLES.clear
sample_every(1000)
busy until SAMPLES.size >= 30
sample_every(0)
p SAMPLES.tally.max_by(&:last).first
