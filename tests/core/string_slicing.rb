# Strings are indexed by character, and written to through the same selectors.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

["hello", "héllö", "h\xE3\x81l\xFF".dup].each do |text|
  p [text.size, text[1], text[-1], text[5], text[5, 1], text[6, 1], text[1, 2], text[1, -1], text[-9, 1]]
  p [text[1..], text[..-2], text[1...-1], text[3..1], text[5..], text[6..], text["l"], text["z"], text.chr]
  p [text.reverse, text.chars, text.byteslice(1, 2), text.byteslice(-2..), text.index("l"), text.rindex("l", -3)]
end
text = +"héllo world"
text[0] = "J"
text[1, 4] = "ü"
text[-5..] = "there"
text["th"] = ""
text[/(e)(r)/, 2] = "y"
p text, text.slice!(1), text.slice!(/e./), text, text.insert(-2, "é"), text.prepend("a", "b"), text.concat(text, 33, text)
show { text[99] = "" }
show { text[1, -1] = "" }
show { text[99..] = "" }
show { text["zz"] = "" }
show { text[/(z)?/, 1] = "" }
show { text.insert(-99, "") }
show { text[nil] }
show { "frozen".freeze.slice!(0) }
show { (+"aéb").bytesplice(1, 2, "xyz", 1, 1) }
show { (+"aéb").bytesplice(1, 1, "") }
show { (+"ab").tap { |bytes| bytes.setbyte(-1, 256 + 65) } }
show { (+"ab").setbyte(2, 0) }
