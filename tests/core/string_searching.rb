# Searching finds whole characters, and only a Regexp sets the last match.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

text = "añb año"
p text.index("ñ", 2), text.index(""), text.index("", 8), text.index(/o|b/), $~, text.rindex(/a./), $~, text.rindex("a", 3)
p text.byteindex("b"), text.byterindex("ñ"), text.include?("b a"), text.start_with?("x", /a(.)/), $1, text.end_with?("ño")
p text.partition(" "), text.partition("z"), text.rpartition(/a/), text.rpartition("z"), text =~ /b/, text.match?("b", 3)
p "é".start_with?("\xC3"), "é".end_with?("\xA9"), "é".index("\xA9"), text.match("(ñ)o")
show { text.byteindex("b", 2) }
show { text.include?(:a) }
show { text.include?("\xFF".b) }
show { text.partition(1) }
p "a" <=> "b", "b" <=> "ab", "a" <=> 1, "b" >= "a", "é" == "é".b, "a" == "a".b, "a".hash == "a".b.hash
p "aB".casecmp("Ab"), "ä".casecmp?("Ä"), "ß".casecmp?("SS"), "a".casecmp(1)
