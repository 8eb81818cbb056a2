# A block has fresh variables at each call; `for` and `while` share theirs.
readers = []
3.times { |i| readers << -> { i } }
for j in 0..2 do readers << -> { j } end
p readers.map(&:call), j
shadowed = :outer
[1].each { |n; shadowed| p [n, shadowed] }
2.times do |i|
  leftover = :set if i == 0
  p leftover
end
p shadowed
