# A hot store under a literal key can make a small Hash large, which runs the other keys' `hash`.
class Key
  def hash = (GC.start if $calls.push(1).size % 500 == 0; 7)
end

def fill(key, seen)
  table = { key => 0, a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7 }
  table["literal"] = seen
  [table[key], table["literal"], table.size]
end

$calls = []
p Array.new(3000) { fill(Key.new, [it]) }.last(2)
