# A `return` from nested hot blocks runs each `ensure` in order.
ROWS = [[1, 2], [3, 4]].freeze
def find(wanted, trail)
  ROWS.each do |row|
    row.each { |n| return n if n == wanted }
  ensure
    trail[0] = (trail[0] * 3 + row[0]) % 1_000_003
  end
  0
ensure
  trail[0] += 7
end
trail = [0]
total = 0
30_000.times { |i| total += find(i < 25_000 ? 2 : i % 6, trail) }
p total, trail
