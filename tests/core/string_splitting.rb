# Splitting honours limits, captures and paragraph mode.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

[0, 1, 2, -1].each do |limit|
  p " a  b\tc ".split(" ", limit), "a,b,,c,,".split(",", limit), "aé c".split("", limit), "a1b22".split(/(\d)/, limit)
  p "abc".split(//, limit), " a b".split(/ */, limit), "".split(",", limit), "ab cd".split(/\b/, limit)
end
p "a\nb\r\n\nc".lines, "a\nb\r\n\nc".lines(chomp: true), "a\n\n\n\nb\n".lines(""), "a-b".lines("-", chomp: true), "a\nb".lines(nil)
p "a\nb".each_line(chomp: true).to_a, "aé".each_char.to_a, "aé".each_byte.size, "aé".codepoints, "aé".bytes
show { "\xFF a".split }
show { "a".split(1) }
p "a\r\n\r\n\nb\n".lines("", chomp: true), "a\0b c".split, "e\u0301🇫🇷".grapheme_clusters.map(&:size)
