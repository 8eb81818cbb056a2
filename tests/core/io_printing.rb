# The printing functions go through $stdout's write.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

nested = [1, [nil, [:a]]]
puts nested << nested
puts
puts []
puts [[], []]
puts "a\n", ""
print 1, nil, "b\n"
putc 65
putc "éa"
printf("%03d\n", 1)
$stdout << 1 << "\n"
p p, p(1), p(1, 2), $stdout.write("é", 1, "\n"), STDOUT, $stderr.sync
written = []
$stdout = Object.new.tap { |sink| sink.define_singleton_method(:write) { |*texts| written.concat(texts) } }
puts "a"
print "b"
p :c
$stdout = STDOUT
p written.join
show { $stdout = 1 }
show { $stdin.write("a") }
show { $stdout.gets }
