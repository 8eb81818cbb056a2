# Once most of a large heap has died, allocation alone leads to a compaction, after which the survivors are whole. (collectors: boule)

Row = Struct.new(:id, :name, :tags, :long)
def row(id) = Row.new(id, "row #{id}", [id.to_s, { id: }], ("#{id} " * 300 if id % 100 == 0))
def whole?(item) = item == row(item.id)

rows = Array.new(200_000) { row(it) }
identities = rows.each_slice(1000).map(&:first).to_h { [it.id, Kernel.instance_method(:hash).bind_call(it)] }
GC.start
before = GC.stat.slice(:heap_allocated_pages, :compact_count)
rows.select! { it.id % 10 == 0 }
GC.start(immediate_mark: false, immediate_sweep: false)
turn = 0
until GC.stat(:compact_count) > before[:compact_count] && GC.latest_gc_info(:state) == :none
  100.times do
    one, other = [7919, 104_729].map { (turn += 1) * it % rows.size }
    rows[one], rows[other] = rows[other], rows[one]
    rows[one].tags = rows[one].tags.dup if turn % 64 == 0
  end
end
p rows.size, rows.all? { whole?(it) }
p(rows.select { identities[it.id] }.all? { Kernel.instance_method(:hash).bind_call(it) == identities[it.id] })
p GC.stat(:heap_allocated_pages) < before[:heap_allocated_pages] / 2
