# Typed data is marked, freed, copied, measured and checked for its type.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "data.c"

boxes = Array.new(200) { Box.new.set("contents #{it}") }
churn
GC.compact
p boxes.each_with_index.all? { |box, index| box.get == "contents #{index}" }

[Box, LooseBox].each do |type|
  before = Box.freed
  1000.times { type.new.then { it.set(it) } }
  2.times { GC.start }
  p (900..1000).cover?(Box.freed - before)
end

box = Class.new(Box).new.set([1])
box.instance_variable_set(:@label, "label".dup)
copy = box.dup
churn
p copy.get, copy.get.equal?(box.get), copy.instance_variable_get(:@label)

p Box.open(LooseBox.new.set(:inherited)), Box.loose?(LooseBox.new), Box.loose?(box), Box.loose?(1)
attempt { Box.open("text") }
attempt { Box.open(nil) }
attempt { Marshal.dump(Box.new) }
attempt { Box.new.freeze.set(1) rescue $!.class }

require "objspace"
p ObjectSpace.memsize_of(box) >= 4096, boxes.size
