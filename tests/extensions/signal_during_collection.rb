# A profiler's signal handler may ask about the collector while that is running. (modes: default)
require_relative "../support/extension"
require_extension "tools.c"

kept = Array.new(100_000) { +"kept" }
samples = sample_every(1000)
GC.start while samples.size < 20
sample_every(0)
p kept.size
