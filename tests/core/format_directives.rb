# format lays out integers, floats and text as its directives say.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

'%d %+d %5d %-5d| %05d %.3d %8.3d %x %#x %+x %#X %08x %.6x %o %#o %b %#b %010b %.0d'.split.push("% d", "% x").each do |directive|
  puts [0, 42, -42, -256, 2**70].map { |number| format(directive, number) }.join(" ")
end
'%f %.0f %#.0f %10.2f %-10.2f| %010.2f %+e %.2E %g %#g %.3G %a %.1a'.split.each do |directive|
  puts [0.0, -0.0, 2.5, -1234.5678, 1e-5, 1e20, 3, Float::INFINITY, Float::NAN].map { |number| format(directive, number) }.join(" ")
end
p format("%.20f %.2f", 1r / 3, (10**25) + 1), format("%5s|%-5s|%.1s|%p|%c%c|%%", "é", :a, "éa", nil, 233, "xy"), "%d %d" % [3.9, "0x1f"]
p format("%2$s %1$s", 1, 2), format("%*d|%.*f", -3, 1, 1, 0.25), format("%<a>03d %{b} %-3{a}|", a: 1, b: :c)
[["%"], ["%y", 1], ["%d"], ["%d", nil], ["%1$d %d", 1], ["%<a>d", {}], ["%<a>d", 1], ["%99999999999d", 1], ["%5-d", 1]].each do |arguments|
  show { format(*arguments) }
end
