# A child that only reads keeps 90% of the old pages shared through a collection. (modes: interpreted, eager, fixed-slots)
def private_kilobytes = File.read("/proc/self/smaps_rollup")[/^Private_Dirty:\s+(\d+)/, 1].to_i

Row = Struct.new(:number, :name, :cells)
at_start = private_kilobytes
rows = Array.new(200_000) { Row.new(it, "row #{it}".ljust(60), Array.new(8, it)) }
2.times { GC.start }
inherited = private_kilobytes - at_start

child = fork do
  # Not `size`: the first count of a String's characters caches its validity in it, which is a write.
  total = rows.sum { it.number + it.name.bytesize + it.cells.last }
  GC.start
  copied = private_kilobytes
  puts total, copied * 10 <= inherited ? "90% shared" : "#{copied} of #{inherited} kB copied"
end
Process.wait(child)
