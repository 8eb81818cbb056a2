# The figures of GC.stat, GC.stat_heap, count_objects and memsize_of agree with each other and with what was made.
require "objspace"

GC.start
GC.disable
before = GC.stat(:total_allocated_objects)
p reading_allocates: GC.stat(:total_allocated_objects) - before

def over_pools(key) = GC.stat_heap.sum { |_, pool| pool[key] }

spilled = over_pools(:spilled_objects)
used = over_pools(:used_bytes)
kept = Array.new(100) { "x" * 5000 }
p spilled: (over_pools(:spilled_objects) - spilled).between?(100, 400), used: over_pools(:used_bytes) > used

stat = GC.stat
p slots: stat[:heap_live_slots] + stat[:heap_free_slots] == stat[:heap_available_slots]
p objects: stat[:total_allocated_objects] - stat[:total_freed_objects] == stat[:heap_live_slots]
counts = ObjectSpace.count_objects
p types: counts.except(:TOTAL).values.sum == counts[:TOTAL]
p memsize: ObjectSpace.memsize_of_all(String) >= kept.sum { ObjectSpace.memsize_of(it) }

def small = 1
def large = [Object.new, Object.new, Object.new]
sizes = %i[small large].map { ObjectSpace.memsize_of(RubyVM::InstructionSequence.of(method(it))) }
p bytecode: sizes[0] < sizes[1], disasm: RubyVM::InstructionSequence.of(method(:large)).disasm.scan("opt_new").size
p native: RubyVM::InstructionSequence.of(method(:object_id))
