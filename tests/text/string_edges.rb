# Broken and foreign arguments, padded numbers, interning, and names in formats.
require_relative "../support/attempt"
japanese = "あ".encode("EUC-JP")
attempt { japanese.chomp("\xFF") }
attempt { japanese.delete_prefix("\xFF") }
attempt { japanese.dup.insert(5, "é") }
attempt { "".split("\xFF") }
attempt { "a".upcase(1) }
attempt { ["a"].pack("a".encode("UTF-16LE")) }
p "008".upto("11").map { [it, it.encoding] }, "e\u0301\xE2\x82".grapheme_clusters, '"\u{ 61  62 }\u{}"'.undump
p "abc".encode("SJIS").tr("a-c", "マ-ム".encode("SJIS")).encode("UTF-8")
p [[], "a"].join.encoding, "a".unpack1("M").encoding, "#\n".unpack("u")

own = "only #{:here}".freeze
Label = Class.new(String)
p (-own).equal?(own), (-own.dup).equal?(own), (-Label.new("a")).class

["%<a><b>s", "%<a>{b}"].each { |template| attempt { format(template, a: 1) } }
["%.*.*f", "%*d"].each { |template| attempt { format(template, -2**31, 1) } }
p((format("%{あ}".encode("EUC-JP"), {}) rescue $!.message.encoding))
attempt { Struct.new(:size=) }
