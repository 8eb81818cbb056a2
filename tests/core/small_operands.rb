# Word-sized numbers, ASCII and elements of one kind give what any others would.
random = Random.new(5)
LETTERS = ["A", "Q", "g", "w", "/", "=", "=", "\n", "-"].freeze
decoded = Array.new(4000) { Array.new(random.rand(13)) { LETTERS.sample(random:) }.join }.map do |text|
  [text.unpack1("m"), (text.unpack1("m0") rescue :refused)]
end
p decoded.inspect.sum(32), decoded.count { it[1] != :refused }
p (0..100).flat_map { |size| %w[m0 m m6].map { [random.bytes(size)].pack(it) } }.join.sum(32)

p [0, 1, -7, 2**61].product([0, 1, 2**61 + 1], [1, 7, 2**62 - 1, -5]).map { |base, power, modulus| base.pow(power, modulus) }
p [0, 3, 4, 2**52 - 1, 2**52, (2**26 - 1)**2 - 1, (2**30 + 1)**2 - 1, 9.9].map { Integer.sqrt(it) }
p 0.digits, 1000.digits, 255.digits(16), (2**64 - 1).digits(2**63)
p (1..20).to_a.shuffle(random:), Array.new(700) { random.rand(1000) }.sum, [3, -2, 9].minmax, [1, 2.5].max

p %w[a b].index("b"), ["a", :b, "b".b].index("b"), [1, 2.0].index(2), [:a, "b", :b].index(:b), %w[b é a ab].push("").sort
p({a: 1, b: 2}.any? { |_, value| value == 2 }, {a: 1}.any? { false }, {a: 1}.any?([:a, 1]))
p %i[upcase downcase swapcase capitalize].map { "ǆßé İx ΑΣ".send(it) }
p "aabbcc  dd".squeeze, "aabbcc".squeeze("a-b", "^b"), "hello".count("a-y", "^l"), "hello".tr("a-y", "b-z"), "hello".tr("^l", "*")
p Regexp.escape((0..127).map(&:chr).join), Regexp.escape("a.é".encode("UTF-16LE")).bytes
p [0, 19_800, -3661].map { Time.at(1_700_000_000.5r, in: it).then { |time| [time.iso8601(1), time.strftime("%m%d %z %::z %:::z %_8z")] } }

class String
  def ==(_) = true
end
p %w[a b].index("b")

p [2**61, 2**61, 2**61, 1].sum(2**61), [1, 2.5, 3].sum, "aéb".tr("a-c", "xy"), "abc".tr("aÿ-ĀbA-a", "1-9"), "aé".tr("^a", "_")
class Integer
  private :*
end
p(((1..3).inject(:*) rescue $!.class), (1..3).inject(:+))
