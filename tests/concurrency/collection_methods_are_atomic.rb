# No other thread sees a Set, Hash or Array method that takes no block half done. (modes: interpreted, eager)
def race(change)
  writer = Thread.new { loop(&change) }
  [writer, Thread.current].each { it.priority = -3 }
  deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 0.15
  is_whole = true
  is_whole &&= yield while is_whole && Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline
  is_whole && writer.alive?
ensure
  writer.kill.join
end

batch = (1..500).to_a
set = Set.new
full = Set.new(batch)
p race(-> { set.merge(full).subtract(full) }) { [0, 500].include?(set.size) }
p race(-> { full.add(0).delete(0) }) { (full & batch).size < (Set[-1] ^ full).size && full.disjoint?([-1]) }
table = batch.to_h { [it, it] }
p race(-> { table.delete(0) || table[0] = 0 }) { table.transform_keys(1 => -1).size >= 500 }
p race(-> { table.delete(0) || table[0] = 0 }) { table.first }
mapping = batch.to_h { [it, -it] }.then { it.merge(it.invert) }
p race(-> { table.transform_keys!(mapping) }) { table.keys.grep(1..).size % 500 == 0 }
list = Array.new(500) << 1
p race(-> { list.reverse! }) { list.any? && list.one? && !list.rindex(1).nil? }
