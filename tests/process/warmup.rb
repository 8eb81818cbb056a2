# `Process.warmup` collects and compacts, and changes nothing that is alive, in a child too. (collectors: boule)
def warm_up
  before = GC.stat
  p Process.warmup, %i[major_gc_count compact_count].map { GC.stat(it) > before[it] }
end

texts = ["plain", "größer", "\xff"].map { it.b.force_encoding("UTF-8") }
warm_up
p texts.map { [it.valid_encoding?, it.ascii_only?, it.size] }
Process.wait(fork { warm_up })
texts.each { it << "é" }
p texts.map { [it.valid_encoding?, it.ascii_only?, it.size] }
