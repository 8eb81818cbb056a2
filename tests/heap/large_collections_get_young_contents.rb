# Every way of writing to a large old Array or Hash keeps the young objects that it stores.
list = Array.new(6_000)
table = (0...3_000).to_h { [it, nil] }
other = Array.new(6_000)
GC.start
writes = [
  ->(text) { list[100, 2] = [text, text.dup] }, ->(text) { list.fill(text, 5_000, 200) }, ->(text) { list.concat([text]) },
  ->(text) { list.insert(50, text) }, ->(text) { (list[200] = text) && list.delete_at(3) },
  ->(text) { (list[0] = text) && list.reverse! }, ->(text) { (list[1] = text) && list.rotate!(900) },
  ->(text) { list.unshift(text) }, ->(text) { (list[300] = text) && list.shift(40) },
  ->(text) { (other[9] = text.dup) && (list[4_000] = text) && other.replace(list.first(3_000)) },
  ->(text) { table[text.size * 170] = text }, ->(text) { table[text] = text.dup }, ->(text) { table[7] = table.delete(7) || text },
  ->(text) { table.each_key.first(2_000).last(3).each { table[it] = text.dup } }
]
2.times do |round|
  writes.each_with_index do |write, index|
    write.call("young #{round} #{index}")
    GC.start(full_mark: false)
    Array.new(300) { "garbage #{it}" }
  end
end
p list.compact.tally, other.compact.uniq, table.compact

copies = Array.new(600) { "shared #{it}" }.then { |all| [all.dup, all.drop(300), all.dup.tap { it.shift(590) }] }
GC.compact
p copies.map { [it.size, it.first, it.last] }
