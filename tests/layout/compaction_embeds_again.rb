# Compaction embeds what grew or shrank in the smallest pool that fits. (collectors: boule) (modes: interpreted, eager, stress)
require_relative "../support/slot"

POOLS = GC.stat_heap.values.map { it[:slot_size] }

# A stack may pin a few, so the verdict is that of nearly all.
def check(label, bytes, make, change)
  objects = Array.new(200) { make.call.tap(&change) }
  GC.compact
  best = Slot.new(POOLS.find { it >= bytes }, true)
  slots = objects.map { Slot.of(it) }
  puts "#{label}: #{slots.count(best) >= 190 ? "in its best pool" : slots.tally}"
end

def add_fields(object, count) = count.times { object.instance_variable_set(:"@field#{it}", it) }

check("String that grew", 16 + 300, -> { +"x" }, ->(text) { text << "y" * 299 })
check("String that shrank", 16 + 20, -> { "x" * 900 }, ->(text) { text.slice!(20..) })
check("spilled String that shrank", 16 + 60, -> { "x" * 5000 }, ->(text) { text.slice!(60..) })
check("Array that grew", 16 + 8 * 38, -> { [0] }, ->(list) { 37.times { list << it } })
check("Array that shrank", 16 + 8 * 3, -> { [0] * 120 }, ->(list) { list.pop(117) })
check("spilled Array that shrank", 16 + 8 * 8, -> { Array.new(1000, 0) }, ->(list) { list.pop(992) })

# A class of its own for each, or later instances would be born large.
check("instance that grew", 8 + 8 * 39, -> { Class.new.new }, ->(object) { add_fields(object, 39) })
wide = Class.new
wide.class_eval("def initialize; #{Array.new(60) { "@field#{it} = 0" }.join("; ")}; end")
check("instance that shrank", 8 + 8 * 4, -> { wide.new },
      ->(object) { 59.downto(4) { object.remove_instance_variable(:"@field#{it}") } })
