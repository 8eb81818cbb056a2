# What a pattern may not say, whole or in the parts of an interpolated literal, and how one is written back.
require_relative "../support/attempt"
['x{3,2}', '[[:vowel:]]', '\M-\q', '\C-\C-x', '\c', '(a)(?(1)b|c|d)'].each do |source|
  attempt { Regexp.new(source) }
end
[["a\\", "d"], ['\xC3', '\xA9'], ['\u{', "}"], ["\xFF", ""], ["(", ""], ["(", ")"]].each do |head, tail|
  attempt { /#{head}#{tail}/ }
end
p /#{nil}\xA4\xA2/e.encoding, eval('/\p{Hiragana}/'.encode("EUC-JP")).encoding
p [/(?i)a|b/, /(?i)(?m:a)/, /(?i)(?=a)/].map(&:to_s), Regexp.union(%r{/}, "a").source
p [/(?=(a))/, /(?>(a))/, /(?<=(a))/, /(a)\g<1>/].map { Regexp.linear_time?(it) }

name = "é".encode("ISO-8859-1")
found = Regexp.new("(?<#{name}>.)").match("x")
p found[name], (found[name.dup.force_encoding("ISO-8859-2")] rescue $!.class)
attempt { "a".sub(/(?<n>a)/, '\k<n') }
