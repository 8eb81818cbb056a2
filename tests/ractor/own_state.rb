# Each Ractor has its own streams, switches, storage and threads.
require "stringio"
Warning[:experimental] = false
$stdout.sync = true

Ractor.new { $stdout = StringIO.new; puts "kept" }.join
Ractor.new { $stdout.close }.join
Ractor.new { $stdout.sync = true; p [$stdin, $stdout, $stderr], $stdout.autoclose? }.join

$VERBOSE = true
p Ractor.new { [$VERBOSE, $VERBOSE = nil, $-W, Ractor.new { $VERBOSE }.value] }.value, $VERBOSE
$VERBOSE = false

Ractor[:name] = :main
p Ractor.new { [Ractor[:name], Array.new(3) { Thread.new { Ractor.store_if_absent("name") { Thread.pass; [] } } }.map(&:value).uniq(&:object_id)] }.value
p Ractor.current[:name], Ractor.new { Ractor.main[:name] rescue $!.message }.value

p Ractor.new { [Thread.main == Thread.current, Thread.list.size, Ractor.main?, Ractor.current == self] }.value
p Ractor.new { Thread.current.group }.value == ThreadGroup::Default
p Ractor.new { Thread.current.report_on_exception = false; begin; Queue.new.pop; rescue Exception => e; e.class; end }.value # rubocop:disable Lint/RescueException
p Ractor.new(name: "worker") { name }.value, (Ractor.new(name: "a\0") {} rescue $!.message)

# What is left in a weak map stays weak after its Ractor has ended.
left, kept = Ractor.new { key = []; map = ObjectSpace::WeakMap.new; 1000.times { map[[it]] = key }; map[key] = key; [map, key] }.value
3.times { GC.start }
p left.size < 500, left[kept].equal?(kept)
