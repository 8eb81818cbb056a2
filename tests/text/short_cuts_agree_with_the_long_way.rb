# The short ways through conversion, selectors, substitution and numbers give what the general ones do.
def attempt = (yield rescue "#{$!.class}: #{$!.message}")

["é", "aÿb", "€", "😀", "\xC3"].product(%w[ISO-8859-1 UTF-16LE UTF-16BE]) do |text, name|
  p(attempt { text.encode(name).then { [it.bytes, it.encode("UTF-8") == text] } })
end
["\x00\xD8", "a", "a\x00\x00\xDC"].each { |bytes| p(attempt { bytes.dup.force_encoding("UTF-16LE").encode("UTF-8") }) }

p ["^", "-", "\\", "a"].map { "a-^\\a".tr(it, "-") }, "abc".dup.tr!("x", "y"), "abc".dup.tr!("a", "a"), "ab".b.tr("a", "c").encoding
p ["a-c", "^a-z", "^é", "\x00-\x7f", "x-é", "\x7f"].map { ["abz".delete(it), "d\x7f".delete(it)] }

p %w[1 1.5 0.1 007.250 1. .5 1..2 1.2.3 123456789012345 1234567.8901234 0.0000000000001 1e3 1_0.5 -2.5].map(&:to_f)
p [0.0, -0.0, 1e-4, 9.9e-5, 0.1, 100.0, 999_999_999_999_999.9, 1e15, 1e16, 1_234_567_890_123_456.7].map(&:to_s)
p ["", "plain text", "a\#{b}", "q\"", "ab".encode("UTF-16LE"), "ab".b].map(&:inspect)

kept = []
table = Hash.new { |_, key| kept << key; "?" }.update("a" => "1", "é" => "2")
p "aébaécd".gsub(/./, table), kept, $~[0]
text = +"one two"
text.sub!(/(\w+) (\w+)/, '\2 \1')
p text, $~.string, $1, $+, $`, Regexp.last_match(2), Regexp.last_match(-1), Regexp.last_match(3)

class MatchData
  def [](*) = :redefined
  def pre_match = :redefined
end
"abc" =~ /(?<middle>b)/
p $1, $`, Regexp.last_match(:middle)
