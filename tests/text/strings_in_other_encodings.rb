# String's methods work on characters in wide and legacy encodings too.
%w[UTF-16LE UTF-32BE Shift_JIS EUC-JP GB18030 UTF-8].each do |name|
  wide = ->(text) { text.encode(name) }
  text = wide.(" 表a ソB\r\n")
  results = [
    text.reverse, text.strip, text.chomp, text.chop, text.upcase, text.swapcase, text[1, 3], text[-4], text.center(11, wide.("-")),
    text.split, text.lines, text.tr(wide.("a-z"), wide.("ソ")), text.delete(wide.("表")), text.succ,
    text.sub(wide.("a"), wide.('<\0>')), text.gsub(Regexp.new(wide.("[ソ表]")), wide.("_")), text.partition(wide.("ソ")),
    text.scan(Regexp.new(wide.('\b\w'))), Regexp.escape(text), text.squeeze, text.grapheme_clusters.last
  ]
  p results.flatten.map { it.encode("UTF-8") }
  p [text.size, text.index(wide.("B")), text.include?(wide.("\\")), text.count(wide.("\\")), text.ord, text.to_sym.encoding]
  p text, text.dump, text.dump.undump == text, (text + wide.("あ").byteslice(0)).scrub.size
end
p "ÀÉß".encode("ISO-8859-1").downcase.b, "Ж".encode("Windows-1251").swapcase.b, "Ж".encode("KOI8-R").downcase.b
p "e\u0301".unicode_normalize, "👨‍👩‍👧🇫🇷e\u0301".grapheme_clusters.size, "secret".crypt("ab")
[-> { "a".encode("UTF-16LE") + "a" }, -> { "a".encode("UTF-16LE") =~ /a/ }, -> { "1".encode("UTF-16LE").to_i },
 -> { "あ".encode("EUC-JP") =~ /あ/ }, -> { 0x8080.chr("Shift_JIS") }].each do |attempt|
  attempt.call
rescue EncodingError, RangeError => e
  p e
end
