# Regexps follow Ruby's syntax, and MatchData counts in characters.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

found = /(?<word>\p{L}+) (?<digit>\d)?/.match("1 héllo wörld")
p found, found.to_a, found[:word], found[-1], found[0, 2], found.offset(1), found.byteoffset(:word), found.pre_match, found.post_match
p found.named_captures, found.names, found.values_at(0, :digit, 1..2), found.deconstruct_keys([:word]), $+, $`, Regexp.last_match(1)
p "é1_ ٣".scan(/\w/), "é1 ٣".scan(/(?u)\w/), "é1".scan(/[[:alpha:]]/), "é1".scan(/(?a)[[:alpha:]]/), "éa b".scan(/\b./), "a-é".scan(/[^\w-]/)
p "a\nb"[/^b$/], "a\nb"[/a.b/m], "É"[/é/i], "ab"[/a # [ comment
  b/x], "ab"[/\u{61 62}/], "foobar"[/foo\Kbar/], "aa"[/(.)\1/], "(())"[/(?<p>\(\g<p>*\))/], "ff"[/\h+/], "\xFF".b.match?(/\xFF/n), "a\xFF".b[/a./]
p(/a/ === :a, /a/ === 1, /a/.match("ba", 2), /a/ =~ nil, /a/i == Regexp.new("a", "i"), /é/.encoding, /a/.encoding, /a/mix.options)
p Regexp.new("a/b\n"), /a/mix.to_s, /(?i:a)/.to_s, /(?:a)|(?:b)/.to_s, /#{/a/i}b/, Regexp.escape("a.b c\n"), Regexp.union("a.", /b/i), Regexp.union
["(", "[a", "*", "a)", "\\", "[b-a]", "(?<=ba*)", "\\u{110000}", "\\1"].each { |source| show { Regexp.new(source) } }
show { found[:other] }
show { found.begin(3) }
show { /é/.match?("\xFF".b) }
p(/^(a*)*$/.match?("#{"a" * 40}!"))
