# After `Process.warmup`, a child that reads, allocates, collects and compiles copies few of its parent's pages. (modes: default)
require_relative "../support/sharing"

Row = Struct.new(:name, :text, :options)
at_start = private_kilobytes
rows = Array.new(300_000) { Row.new("rów #{it}".b.force_encoding("UTF-8").freeze, "." * 100, { a: it, b: 1 }.freeze) }
by_name = rows.to_h { [it.name, it] }.compare_by_identity
p Process.warmup
inherited = private_kilobytes - at_start

child = fork do
  total = rows.sum do |row|
    row.options.each_value { [it] }
    row.name.freeze.size + row.text.dup.size + by_name[row.name].options.size
  end
  GC.start
  puts total
  report_sharing(inherited)
end
Process.wait(child)
