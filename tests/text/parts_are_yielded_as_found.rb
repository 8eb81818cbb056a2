# A block gets each part of a String as it was at the call, whatever the block does to it.
calls = [[:chars], [:codepoints], [:grapheme_clusters], [:lines], [:lines, ","], [:lines, ""], [:each_line, ","],
         [:split], [:split, ","], [:split, ",", -1], [:split, /(,)/], [:split, ""], [:split, ",", 2]]
calls.each do |name, *arguments|
  text = +",a b,,é\n\n\nc,,"
  seen = []
  result = text.send(name, *arguments) { seen << it }
  p [seen, seen == text.send(name, *arguments).to_a, result.equal?(text)]
end
text = +"a,b,c"
text.each_line(",") { |line| p(line) && text.clear }
p(("ab\xFF".codepoints { p it } rescue $!.class))
