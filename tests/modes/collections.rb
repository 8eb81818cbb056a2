# Probe: prints how many collections some allocation causes, and how many were verified.
ring = Array.new(64)
before = GC.count
100_000.times { |i| ring[i & 63] = [i, i.to_s] }
puts "#{GC.count - before} #{GC.stat(:verified_collections)}"
