# Noise given to the parsers of Marshal, pack, format, Regexp, numbers and encodings gives a value or an exception.
# Arguments: a seed and a count, to try more.
$VERBOSE = nil
random = Random.new(Integer(ARGV[0] || 1))
noise = ->(parts) { Array.new(random.rand(0..8)) { parts.sample(random:) }.join }
bytes = ["a", "\n", "\0", "\\", "\e$B", "\e(", "0", "\x81", "\xA4", "\xE3\x81", "\xD8", "\xDC", "\xFF\xFE", "\x8F", "\xED\xA0"].map(&:b)
text = -> { noise.(bytes).force_encoding(Encoding.list.sample(random:)) }
values = [0, -1, 255, 2**31, -2**70, 1.5, Float::NAN, 1e300, 1r / 3, nil, "", "é", "\xFF", :a, { a: 1 }]
Pair = Struct.new(:left, :right)
dumps = [values, Pair.new(1..2, /é/i), RuntimeError.new("x"), Time.at(0).utc, Set[1], Comparable, 2i].map { Marshal.dump(it) }
unary = %i[inspect dump undump reverse succ chop chomp strip swapcase capitalize scrub chars codepoints lines split
           grapheme_clusters squeeze to_sym ord to_i to_f to_r to_c unicode_normalize]
binary = %i[+ index rindex partition rpartition split count delete casecmp casecmp? chomp lines delete_suffix scan % match]

trials = {
  marshal: lambda do
    data = dumps.sample(random:).dup
    random.rand(1..3).times { data[random.rand(2...data.size), random.rand(2)] = ["@;:IiCeouUSdl[{}/\"f".chars.sample(random:), random.bytes(1)].sample(random:) }
    Marshal.load(data, freeze: random.rand(2) == 0)
  end,
  pack: -> { values.sample(3, random:).pack(noise.("aAZbBhHcCsSlLqQnNvVUwmMupPxX@dfeg*_!<>029 #".chars)) },
  unpack: -> { noise.(bytes).unpack(noise.("aAZbBhHcCsSlLqQnNvVUwmMupPxX@dfeg*_!<>029 #".chars)) },
  format: -> { format(noise.(%w[% % % % d s c x b o e g a f p . * - + 0 # 1 12 $ <a> {a} < é]), *values.sample(3, random:).map { it == 2**31 ? 9 : it }) },
  regexp: lambda do
    source = noise.(%w[( ) (? (?< > [ ] [: :] ^ - && \\ \\k< \\g< \\p{ \\u \\x \\M- \\c { } , 0 1 9 a é * + ? | ~ = ! # ' i])
    Regexp.new(source.b.force_encoding([Encoding::UTF_8, Encoding.list.sample(random:)].sample(random:)), random.rand(64)).match("aé1")
  end,
  number: -> { Kernel.send(%i[Integer Float Rational Complex].sample(random:), noise.(%w[0 1 9 x b e p . _ - + / i @ f] + [" "])[0, 6]) },
  encode: -> { text.().encode(Encoding.list.sample(random:), **[{}, { invalid: :replace, undef: :replace }, { xml: :attr }].sample(random:)) },
  unary: -> { text.().public_send(unary.sample(random:)) },
  binary: -> { text.().then { it.public_send(binary.sample(random:), noise.(bytes)[0, 3].force_encoding(it.encoding)) } }
}
trials.each do |name, trial|
  outcomes = Array.new(Integer(ARGV[1] || 150)) do
    trial.call
    :value
  rescue StandardError
    :exception
  end
  puts "#{name}: #{outcomes.uniq.sort}"
end
