# What only an old owner holds survives a minor collection: a large Array's elements, a grown String's bytes,
# and the last values of a closure's variables.
def churn = 2.times { GC.start(full_mark: false); 3_000.times { |i| "garbage #{i}" * (i % 40) } }
def overwrite_stack(depth = 30) = depth.zero? ? 0 : [1].sum { overwrite_stack(depth - 1) }

large = Array.new(20_000)
GC.start
(0...20_000).step(997) { |index| large[index] = "element #{index}" }
overwrite_stack
churn
p((0...20_000).step(997).all? { |index| large[index] == "element #{index}" })

strings = Array.new(200) { +"s" }
GC.start
strings.each_with_index { |string, index| string << index.to_s * 100 }
overwrite_stack
churn
p strings.each_with_index.all? { |string, index| string == "s#{index.to_s * 100}" }

def closure(index)
  held = nil
  reader = -> { held }
  GC.start(full_mark: false)
  held = "held #{index}"
  reader
end
readers = Array.new(20) { closure(_1) }
overwrite_stack
churn
p readers.each_with_index.all? { |reader, index| reader.call == "held #{index}" }
