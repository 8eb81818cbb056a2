# Compiled code stores into a Hash and steps through it as the methods do, whatever its keys and holes.
class Key
  attr_reader :calls

  def initialize = @calls = 0
  def hash = (@calls += 1; 7)
end

def store(hash, key, value) = hash[key] = value
def pairs(hash) = [].tap { |list| hash.each { |key, value| list << key << value } }
def lengths(texts) = texts.map { it.size }

600.times do |round|
  hash = {}
  (round % 12).times { |index| store(hash, index.even? ? index : +"k#{index}", index) }
  pairs(hash)
  lengths(["abc", "é", "\xff".b])
end

(0..12).each do |size|
  hash = (1..size).to_h { [it, -it] }
  [1, 2, 5, size].each { hash.delete(it) }
  p pairs(hash)
end
shrinking = (1..10).to_h { [it, it] }
p(shrinking.map { |key, _| shrinking.delete(key + 1); key })

text = +"key"
hash = {}
store(hash, text, 1)
p hash.keys[0].frozen?, hash.keys[0].equal?(text)
store(hash.compare_by_identity, text, 2)
store(hash, 0.0, 3)
p hash, {-0.0 => 1}.tap { store(it, 0.0, 2) }.size

key = Key.new
hash = {key => 0}
9.times { store(hash, it, it) }
p hash[key], hash.size
p((hash.each { store(hash, :new, 1) } rescue $!.message))
p((store({}.freeze, 1, 1) rescue $!.class))
p lengths(["\xE3\x81", "あい".encode("Shift_JIS"), "ab".encode("UTF-16LE"), "é"])
