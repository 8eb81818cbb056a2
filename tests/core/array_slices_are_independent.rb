# A long slice and its original do not see each other's changes, wherever the collector puts them.
changes = [->(a) { a[5] = :x }, ->(a) { a << :x }, ->(a) { a.pop; a << :x }, ->(a) { a.shift; a.unshift(:x) },
           ->(a) { a.reverse! }, ->(a) { a.fill(:x, 3, 2) }, ->(a) { a.delete_at(7) }, ->(a) { a.map!(&:itself).map!(&:size) },
           ->(a) { a.clear << :x }, ->(a) { a.insert(9, :x) }, ->(a) { a.sort! }, ->(a) { a.select! { _1.size > 2 } },
           ->(a) { a.rotate! }, ->(a) { a.concat(a) }, ->(a) { a.slice!(1, 4) }, ->(a) { a.replace([1]) }]
p changes.product([0, 1], [0, 1]).all? { |change, changed, compacts|
  original = Array.new(600, &:to_s)
  pair = [original, original[100, 400]]
  copies = pair.map { |array| array.map(&:itself) }
  GC.compact if compacts == 1
  [pair, copies].each { |arrays| change.call(arrays[changed]) }
  pair == copies
}
