# A young object survives minor collections when C stores it in an old one, with a barrier or without.
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "data.c"

boxes = [Box, LooseBox].flat_map { |type| Array.new(50) { type.new } }
arrays = [3, 300].map { Array.new(it) }
guarded = Array.new(300)
4.times { GC.start }

5.times do |round|
  boxes.each_with_index { |box, index| box.set("box #{round} #{index}") }
  arrays.each do |array|
    fill_through_pointer(array) do |index|
      GC.start(full_mark: false) if index % 100 == 1
      "element #{round} #{index}"
    end
  end
  fill_with_barrier(guarded) { "element #{round} #{it}" }
  2.times { churn(full_mark: false) }
  p [boxes.each_with_index.all? { |box, index| box.get == "box #{round} #{index}" },
     *[*arrays, guarded].map { |array| array.each_with_index.all? { |text, index| text == "element #{round} #{index}" } }]
end

original = Array.new(100, 0)
copy, slice = original.dup, original[10, 50]
fill_through_pointer(original) { 1 }
p [original.sum, copy.sum, slice.sum]
