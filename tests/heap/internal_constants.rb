# GC::INTERNAL_CONSTANTS agrees with GC.stat_heap. Memory profilers read it.
constants = GC::INTERNAL_CONSTANTS
p constants.keys, constants.frozen?, GC::OPTS.class
p constants[:HEAP_COUNT] == GC.stat_heap.size
p constants[:BASE_SLOT_SIZE] >= GC.stat_heap(0, :slot_size)
p constants[:HEAP_PAGE_OBJ_LIMIT] == constants[:HEAP_PAGE_SIZE] / constants[:BASE_SLOT_SIZE]
