# What an allocation costs, in time and in objects. Runs under CRuby too, for comparison.

class Point
  attr_reader :x

  def initialize(x:, y:)
    @x = x
    @y = y
  end
end

def add(a, b:) = a + b
def relay(...) = add(...)

BATCH = 10_000
RING = Array.new(1024)

# These points outlive the loop, so each has to be made, and later collected.
def keep(i = 0)
  RING[i & 1023] = Point.new(x: i, y: 2) while (i += 1) <= BATCH
end

# Nothing sees these points, so a compiler may leave them out.
def discard(i = 0)
  Point.new(x: i, y: 2) while (i += 1) <= BATCH
end

def forward(i = 0)
  relay(i, b: 2) while (i += 1) <= BATCH
end

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

# The fastest of the batches run in half a second: by then the code is warm.
def nanoseconds_each
  deadline = now + 0.5
  best = Float::INFINITY
  while (start = now) < deadline
    20.times { yield }
    best = [best, now - start].min
  end
  best * 1e9 / (20 * BATCH)
end

def objects_each
  before = GC.stat(:total_allocated_objects)
  yield
  (GC.stat(:total_allocated_objects) - before).fdiv(BATCH)
end

puts RUBY_DESCRIPTION
printf "Point.new(x:, y:), kept       %7.2f ns\n", (nanoseconds_each { keep })
printf "Point.new(x:, y:), discarded  %7.2f ns\n", (nanoseconds_each { discard })
printf "objects per keyword new       %7.2f\n", (objects_each { keep })
printf "objects per forwarded call    %7.2f\n", (objects_each { forward })
