# Each encoding converts a sample of Unicode, there and back, as CRuby does.
codes = [*0x20..0x7e, *(0xa0..0x4ff).step(3), *(0x500..0xd7ff).step(97), *(0xe000..0xffff).step(211), 0x1f600, 0x20089]
text = codes.pack("U*")
Encoding.list.each do |encoding|
  next if encoding.name.end_with?("JP-KDDI")

  converted = text.encode(encoding, undef: :replace)
  back = converted.encode("UTF-8", undef: :replace, invalid: :replace)
  puts "#{encoding} #{converted.bytesize} #{converted.sum(32)} #{back.size} #{back.sum(32)}"
rescue Encoding::ConverterNotFoundError => e
  puts e.message
end
p "日本語ｶﾞ".encode("Shift_JIS").encode("EUC-JP").b, "日本ｶﾞa".encode("CP50220"), "日本ｶﾞa".encode("CP50221")
p "é한が".encode("UTF8-MAC").codepoints, "e\u0301か\u3099".encode("UTF-8", "UTF8-MAC").codepoints
