# A `break` from a hot block runs each `ensure` once.
class Guard
  attr_reader :exits

  def initialize = @exits = 0

  def around
    yield
  ensure
    @exits += 1
  end
end
guard = Guard.new
total = 0
30_000.times do |i|
  total += guard.around do
    break 1_000 if i > 25_000 && i.even?

    guard.around { i % 3 == 0 ? (break 2) : 1 }
  end
end
p total, guard.exits
