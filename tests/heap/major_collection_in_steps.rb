# A major collection that is begun without being finished is completed by allocation, and runs finalizers. (collectors: boule)

finalized = 0
count = proc { finalized += 1 }
doomed = Array.new(1000) { Object.new.tap { ObjectSpace.define_finalizer(it, count) } }
4.times { GC.start }
doomed.clear
GC.start(immediate_mark: false, immediate_sweep: false)
p GC.latest_gc_info(:state) != :none
"garbage " * 10 until GC.latest_gc_info(:state) == :none
Thread.pass
p finalized > 900
