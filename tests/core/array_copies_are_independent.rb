# A copy of a long Array shares its elements, but no change to either shows in the other.
changes = [
  ->(list) { list[3] = :x }, ->(list) { list << :x }, ->(list) { list.unshift(:x) }, ->(list) { list.insert(5, :x) },
  ->(list) { list.pop(2) && list.push(:x) }, ->(list) { list.shift && list.unshift(:x) }, ->(list) { list.fill(:x, 2, 2) },
  ->(list) { list.clear.push(1, 2, 3) }, ->(list) { list.slice!(0, 4) && list[0] = :x }, ->(list) { list.delete(7) },
  ->(list) { list.slice!(-4, 4) && list << :x }, ->(list) { list.replace([1]) << 2 }, ->(list) { list.map! { 0 } },
  ->(list) { list.select!(&:odd?) }, ->(list) { list.shuffle!(random: Random.new(1)) }, ->(list) { list[1, 2] = [] },
  ->(list) { list.sort! { |a, b| b <=> a } }, :reverse!.to_proc, :rotate!.to_proc
]
copiers = [:dup.to_proc, :clone.to_proc, ->(list) { Array.new(list) }, ->(list) { [0].replace(list) }]
independent = changes.product(copiers, [0, 1]).all? do |change, copier, changed|
  both = [(0...600).to_a].then { it << copier.call(it[0]) }
  change.call(expected = (0...600).to_a)
  change.call(both[changed])
  both[changed] == expected && both[1 - changed] == (0...600).to_a
end
p independent

def next_row(row, index) = row.dup.tap { it[index % 600] += 1 }.push(index).tap(&:pop)
first = Array.new(600, 0)
p (0...1_500).inject(first) { |row, index| next_row(row, index) }.sum, first.sum
