# C reads, sets and converts encodings, and walks characters.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "strings.c"

texts = ["plain", "añ日😀", "日本語".encode("Shift_JIS"), "a😀".encode("UTF-16LE"), "\xff".b, "\xff"]
texts.each do |text|
  puts encoding_facts(text)
  attempt { reversed(text) == text.reverse }
end

p labelled("\xE9".b, "ISO-8859-1").encode("UTF-8"), labelled("é", Encoding::BINARY)
attempt { labelled("", "no such encoding") }

text = +"é"
p text.size, relabel(text, "ISO-8859-1").size, relabel(text, "US-ASCII").valid_encoding?
p converted("é", "ISO-8859-1").bytes, converted("日", "ISO-8859-1").encoding

p common_encoding("plain", texts[2])
attempt { common_encoding(texts[1], texts[2]) }
