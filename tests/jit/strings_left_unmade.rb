# Compiled code puts off making literals, digits and characters. Each must still be a String of its own when it is seen.
def show(text) = text && [text, text.encoding, text.frozen?, text.valid_encoding?]

def literal(i)
  text = "short"
  long = "a literal that is too long for the code that makes it to hold its bytes"
  return [text, long] if i == 19_990
  text << "er" if i == 19_991
  long.upcase! if i == 19_992
  "#{text}:#{long.size}:#{long[0]}"
end
p Array.new(20_000) { literal(_1) }.tally

def copies(i)
  copy, thawed = "a".dup, +"b"
  copy << thawed if i % 5000 == 4999
  [copy, thawed, copy.equal?(thawed), (+thawed).equal?(thawed)]
end
made = Array.new(20_000) { copies(_1) }
p made.tally, made.map { _1[0].object_id }.uniq.size, made.map { _1[1].frozen? }.uniq

def digits(out, number)
  text = number.to_s
  out << text << "#{text}|"
  $kept = text if number == 19_998
  out
end
numbers = [*0...20_000, -1, -(2**62), 2**62 - 1, 2**64, 1.5]
p numbers.map { digits(+"é", _1) }.last(7), show($kept)
p show(digits("\xff".b, 12)), show(digits(+"\xff", 12))
p((digits("a".encode("UTF-16LE"), 1) rescue $!.class), (digits("a".freeze, 1) rescue $!.class))

def character(text, i)
  char = text[i]
  return :quote if char == '"'
  return :never if char == "ab" || char == ""
  $kept = char if i == -1
  char&.ord
end
p Array.new(20_000) { character(%(a"c), _1 % 3) }.tally
[%(a"c), "\xfe\xff".b, "aé", "", "ab".encode("UTF-16LE"), "ab".encode("ISO-8859-1")].each do |text|
  p [0, 1, 5, -1].map { character(text, _1) }, show($kept)
end

def changed_after(text)
  char = text[0]
  text.setbyte(0, 122)
  char == "a"
end
p Array.new(20_000) { changed_after(+"abc") }.uniq

def store(hash)
  key = "name"
  hash[key] = 1
  hash["name"] = 2
  [hash.size, hash["name"], hash.fetch("name", 0), hash.keys.map(&:frozen?), hash.keys[0].equal?(key)]
end
p Array.new(20_000) { store({}) }.uniq, store({}.compare_by_identity), (store({}.freeze) rescue $!.class)
iterated = { a: 1 }
p((iterated.each { store(iterated) } rescue $!.message))

keys = [+"key", +"key", "key".b, +"key"].map { { _1 => 1 }.keys[0] }
p keys.map { show(_1) }

class Integer
  def to_s = "redefined"
end
p digits(+"", 5)
