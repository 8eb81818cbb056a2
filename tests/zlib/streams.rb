# Deflate and Inflate give zlib's bytes, whole or a piece at a time, and name what is wrong with bad input.
require "zlib"

text = (1..5000).map { "line #{_1}\n" }.join
packed = Zlib.deflate(text)
p [packed.bytesize, Zlib.crc32(packed), Zlib.adler32(text), Zlib.inflate(packed) == text, Zlib.crc_table[1]]

inflater = Zlib::Inflate.new
p packed.b.chars.each_slice(1000).map { inflater.inflate(_1.join) }.join == text, inflater.finished?, inflater.total_out
Zlib.inflate(packed) { |chunk| p chunk.size }

deflater = Zlib::Deflate.new(Zlib::BEST_SPEED, -Zlib::MAX_WBITS)
p deflater.deflate("hello", Zlib::SYNC_FLUSH), deflater.dup.finish, deflater.finish, deflater.close, deflater.closed?

deflater = Zlib::Deflate.new
deflater.set_dictionary("hello")
with_dictionary = deflater.deflate("hello hello", Zlib::FINISH)
p Zlib::Inflate.new.tap { _1.add_dictionary("hello") }.inflate(with_dictionary)

[packed[0, 100], "not zlib", "", with_dictionary, packed.chop + "x"].each do |bad|
  Zlib.inflate(bad)
rescue Zlib::Error => error
  p error
end
