# Copying a short String several words at a time writes over no other String, and keeps what is known of the text.
SOURCE = ("a".."z").to_a.join * 3
made = (0..70).flat_map do |length|
  part = SOURCE[1, length]
  grown = String.new(capacity: length + length % 40)
  [part, part.dup, "#{part}#{length - 35}#{:name}", "é#{part}", grown << part << part[0, 3], (+part) << part]
end
GC.start
puts made.sum { it.sum * it.size }, made.count(&:ascii_only?)

[0, 9, 10, 99, 100, -1, -10, 4_294_967_295, 4_294_967_296, 2**62 - 1, -2**62].each { puts "<#{it}> #{"%5d|%05d" % [it, it]}" }

ENCODINGS = %w[UTF-8 BINARY US-ASCII Shift_JIS UTF-16LE].freeze
ENCODINGS.product(["", "ab", "\xC3", "\xC3\xA9", "\x83"], ENCODINGS, ["", "AA", "\xA9"]) do |ours, head, theirs, tail|
  left, right = [[head, ours], [tail, theirs]].map { |text, name| (String.new(capacity: 64) << text.b).force_encoding(name) }
  are_plain = [left, right].map { it.valid_encoding? && it.encoding.ascii_compatible? }.all?
  shown = [-> { "<#{left}#{right}" }, -> { left << right }].map do |join|
    join.call.then { "#{it.encoding.name[-2..]}#{it.size}#{it.valid_encoding? ? "v" : "b"}#{"a" if it.ascii_only?}" }
  rescue Encoding::CompatibilityError
    "-"
  end
  print shown.last, " "
  print shown.first, " " if are_plain
  puts if theirs == ENCODINGS.last && tail == "\xA9"
end
