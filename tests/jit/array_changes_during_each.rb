# A hot `each` sees its array grow and shrink.
list = Array.new(25_000) { it }
total = visits = 0
list.each do |n|
  total += n
  visits += 1
  10_000.times { list << 1 } if n == 20_000
  list.clear if visits == 30_000
end
p total, visits, list
