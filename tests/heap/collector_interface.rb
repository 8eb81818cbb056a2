# GC's settings, figures and profiler take the arguments, and raise the errors, that CRuby's do.

major = GC.stat(:major_gc_count)
GC.start
p GC.stat(:major_gc_count) > major, GC.latest_gc_info(:gc_by), GC.latest_gc_info.key?(:major_by)
into = { other: 1 }
p GC.stat(into).equal?(into), into[:other], into.values.all?(Integer)
p GC.stat_heap.values.first.keys.include?(:heap_live_slots), GC.stat_heap(0)[:slot_size] == GC.stat_heap(0, :slot_size)
[-> { GC.stat(:nothing) }, -> { GC.stat("count") }, -> { GC.stat_heap(999) }, -> { GC.stat_heap(nil, :slot_size) },
 -> { GC.stat_heap("0") }, -> { GC.stat_heap(0, :nothing) }, -> { GC.config(implementation: "other") },
 -> { ObjectSpace.count_objects(1) }, -> { ObjectSpace.define_finalizer(Object.new, 1) }].each do |call|
  call.call
rescue ArgumentError, TypeError => error
  puts "#{error.class}: #{error.message}"
end

GC.measure_total_time = false
time = GC.total_time
GC.start
p GC.total_time == time
GC.measure_total_time = true
GC.start
p GC.total_time > time

p GC::Profiler.raw_data, GC::Profiler.result
GC::Profiler.enable
GC.start
p GC::Profiler.raw_data.last.keys, GC::Profiler.result.lines[1].split.first, GC::Profiler.total_time.class
GC::Profiler.disable

p ObjectSpace.respond_to?(:memsize_of), *Array.new(2) { require("objspace") }, ObjectSpace.memsize_of(1)
puts [nil, true, 7, :name].map { ObjectSpace.dump(it) }
puts ObjectSpace.dump("a\"\n").scan(/"(?:type|bytesize|value|encoding)":[^,]+/)
