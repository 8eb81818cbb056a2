# Ractors that have ended leave nothing behind, and a thousand can be alive at once. (modes: default)
Warning[:experimental] = false

def resident = File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i
def run_short_ones(count) = count.times.sum { |n| Ractor.new(n) { [it.to_s] * 10 }.value.size }

p run_short_ones(3000)
GC.start
before = resident
p run_short_ones(10_000)
GC.start
p resident - before < 8000

first = 1000.times.inject(Ractor.current) { |following, _| Ractor.new(following) { |out| out << Ractor.receive + 1 } }
p Ractor.count > 1000
first << 0
p Ractor.receive
