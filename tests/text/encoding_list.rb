# Every encoding has CRuby's names and constants, and cuts bytes into the same characters.
samples = ["a\xA4\xA2b", "\x81\x5C\x5C", "\x8F\xA2\xB7\x8E\xB1", "\x81\x30\x81\x30a", "\xD8\x3D\xDE\x00", "a\0\0\0", "\xE3\x81"]
Encoding.list.each do |encoding|
  cuts = samples.map do |bytes|
    text = bytes.dup.force_encoding(encoding)
    "#{text.chars.map(&:bytesize).join}#{"!" unless text.valid_encoding?}"
  end
  puts [encoding.names - %w[locale external filesystem], encoding.dummy?, encoding.ascii_compatible?, cuts].join(" ")
end
p Encoding.constants.size, Encoding.name_list.size, Encoding::Big5_HKSCS_2008, Encoding::EucJP, Encoding::UTF_7
p Encoding.find("sjis"), Encoding.aliases["CP932"], Marshal.load(Marshal.dump(Encoding::KOI8_R))
