# Inflation goes on at the call after `set_dictionary`, and a given buffer carries every chunk.
require "zlib"

deflater = Zlib::Deflate.new
deflater.set_dictionary("boule")
packed = deflater.deflate("boule boule", Zlib::FINISH)
["", nil, "more"].each do |following|
  inflater = Zlib::Inflate.new
  inflater.inflate(packed)
rescue Zlib::NeedDict
  inflater.set_dictionary("boule")
  p [inflater.finished?, inflater.inflate(following), inflater.flush_next_out]
end

buffer = +"old"
packed = Zlib.deflate("z" * 20_000)
p(Zlib::Inflate.new.inflate(packed, buffer:) { p [it.equal?(buffer), it.size, it.encoding] })
p Zlib::Inflate.new.inflate(packed, buffer:).equal?(buffer), buffer.size, buffer.encoding
