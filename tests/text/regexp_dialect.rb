# The rarer parts of Ruby's regexp syntax, and its errors.
$VERBOSE = nil
[
  ['\A(?<p>\((?:[^()]|\g<p>)*\))\z', "(a(b)(c))"], ['\A(?<a>|.|(?:(?<b>.)\g<a>\k<b+0>))\z', "reeer"],
  ['/\*(?~\*/)\*/', "/* a */ b */"], ['(a)?(?(1)b|c)', "c"], ['(?<=a|bc)d(?!e)', "ade bcd"], ['a\Kb', "ab"],
  ['(?>a*)a', "aaa"], ['a^?b', "ab"], ['(a|)*b', "aab"], ['(?i)straße', "STRASSE"], ['(?i)[^k]', "\u212aKx"],
  ['[a-z&&[^aeiou]]+', "about"], ['(?a)\b[[:alpha:]]+', "éa"], ['(?u)\w+', "éa"], ['\p{Greek}\P{L}', "aα1"],
  ['\R\X', "\r\ne\u0301"], ['(?:ab){2,300}c', "#{"ab" * 5}c"], ['(?x) a \  # b', "a "], ['\u{61 62}+', "abb"],
  ['(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)\11', "abcdefghijkk"], ['(?<x>a)|(?<x>b)\k<x>', "bb"], ['a{,}', "a{,}"],
  ['\p{^AGE=3.2}', "aé😀"]
].each { |source, subject| p Regexp.new(source).match(subject) }

["(", ")", "[", "[b-a]", "*", "a{100001}", '\k<x>', '\1', '(?<1>a)', "(?<=a*)", '\p{Nope}', '\xE3', '\u{110000}', "(?z)",
 '(?<a>\g<a>)', '(?<a>.)\1', '[\w-a]'].each do |source|
  Regexp.new(source)
rescue RegexpError => e
  puts e.message
end

begin
  eval("def never = /[b-a]/", binding, __FILE__, __LINE__)
rescue SyntaxError => e
  p e.message.include?("empty range in char class")
end

"one" =~ /o(n)/
seen = $~
"two" =~ /t(w)/
"three" =~ /t(h)/
p seen, $~
