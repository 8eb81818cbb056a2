# How much of live objects' slots is header and contents, on each heap of memory.rb; then the bytes that one
# `new` site adds to a method. Boule only.
require "objspace"

ARGV.replace(["--list"])
File.open(File::NULL, "w") do |nowhere|
  $stdout = nowhere
  require_relative "memory"
ensure
  $stdout = STDOUT
end

ITEMS.each do |name, make|
  items = Array.new(COUNT, &make)
  GC.start
  pools = GC.stat_heap.values
  slots = pools.sum { |pool| pool[:slot_size] * pool[:heap_live_slots] }
  puts format("%-8s %5.1f%% of the slots of %d items", name, 100.0 * pools.sum { |pool| pool[:used_bytes] } / slots, items.size)
  items.clear
end

sizes = [1, 101].map do |sites|
  holder = Class.new { class_eval "def make = (#{"Object.new; " * sites}nil)" }
  ObjectSpace.memsize_of(RubyVM::InstructionSequence.of(holder.instance_method(:make)))
end
puts "one `Object.new`: #{(sizes[1] - sizes[0]) / 100} bytes"
