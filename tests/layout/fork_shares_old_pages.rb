# A child that only reads keeps the old pages shared through a collection. (modes: interpreted, eager, fixed-slots)
require_relative "../support/sharing"

Row = Struct.new(:number, :name, :cells)
at_start = private_kilobytes
rows = Array.new(200_000) { Row.new(it, "row #{it}".ljust(60), Array.new(8, it)) }
2.times { GC.start }
inherited = private_kilobytes - at_start

child = fork do
  # Not `size`: the first count of a String's characters caches its validity in it, which is a write.
  total = rows.sum { it.number + it.name.bytesize + it.cells.last }
  GC.start
  puts total
  report_sharing(inherited)
end
Process.wait(child)
