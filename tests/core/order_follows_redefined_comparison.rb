# Sorting and the least and greatest elements use a <=> that a program has given Integer, Float or String.
random = Random.new(3)
long = Array.new(3_000) { random.rand(500) }
p long.min(4), long.max(4), long.each.max(3), long.max(3) { |a, b| b <=> a }, long.max_by(2, &:-@), long.min(0)

Reversed = Module.new { def <=>(other) = -super }
[Integer, Float, String].each { it.prepend(Reversed) }
[[1, 3, 2], [1.5, 3.5, 2.5], %w[a c b]].each do |list|
  p [list.sort, list.sort_by(&:itself), list.minmax, list.each.min, list.max_by(&:itself), list.min(2), list <=> list.rotate]
end
