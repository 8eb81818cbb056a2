# After any change to a long String, it still knows its length, its validity and whether it is all ASCII.
random = Random.new(2)
%w[UTF-8 UTF-16LE UTF-32BE EUC-JP Shift_JIS BINARY].product(["a", "aaaaあ"]) do |name, filler|
  spell = ->(text) { name == "BINARY" ? text.b : text.encode(name) }
  digest = 0
  40.times do
    text = spell.call("あ" * random.rand(2) + filler * (1_500 / filler.size) + "あ" * random.rand(2))
    copies = []
    8.times do
      piece = spell.call(["", "b", "あ", "bあ"].sample(random:))
      at = [0, 1, -1, -2, 300].sample(random:)
      text.valid_encoding? if random.rand(3) > 0
      case random.rand(11)
      when 0 then text << piece
      when 1 then text.chop!
      when 2 then at == 0 ? text.slice!(0, 2) : text[at, 2] = spell.call("")
      when 3 then text[at, 1] = piece
      when 4 then text.insert(at, piece)
      when 5 then text.delete_prefix!(text[0])
      when 6 then text.delete_suffix!(text[-1])
      when 7 then text = text[random.rand(3)..-random.rand(1..2)]
      when 8 then copies << [text.dup, text.bytes.sum]
      when 9 then text = spell.call("x").replace(text)
      else text.append_as_bytes(piece)
      end
      facts = [text[0], text[-1], text[-3..-2], text[2...4], text[at..310]].map { it.to_s.sum }
      facts.push(text.ascii_only? ? 1 : 0, text.size) if random.rand(2) == 0
      digest = facts.inject(digest) { |sum, fact| (sum * 31 + fact) % 1_000_000_007 }
    end
    puts "a copy changed" unless copies.all? { |copy, sum| copy.bytes.sum == sum }
  end
  p [name, digest]
end

text = "é" * 600
p text.valid_encoding?, text.byteslice(1..).valid_encoding?, text.byteslice(..-2).valid_encoding?, text.b.ascii_only?
p text.dup.tap { it.setbyte(0, 97) }.valid_encoding?, text.dup.append_as_bytes(0xc3).append_as_bytes(0xa9).size
p (-5..5).to_a.product([*-5..5, nil]).map { |first, last| ["aéあ"[first..last], "aéあ"[first...last]] }.inspect.sum
