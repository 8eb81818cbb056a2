# A closure made on a rare branch has its iteration's variables, and shares the outer ones.
readers = []
shared = 0
30_000.times do |i|
  own = i * 2
  readers << -> { [i, own, shared += 1] } if i > 20_000 && i % 3_000 == 0
  own += 1
  shared += 1
end
p readers.map(&:call), shared
