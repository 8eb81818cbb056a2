# Fibers that are never finished are reclaimed, while a closure keeps its own fiber's variables.
kept = Array.new(40_000) { |i| closure = Fiber.new { n = [i]; Fiber.yield(-> { n }) }.resume; closure if i % 10_000 == 0 }
GC.start
p kept.compact.map(&:call)
