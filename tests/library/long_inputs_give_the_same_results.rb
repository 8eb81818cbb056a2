# Work on long Strings gives what work on their pieces does, also in threads. (modes: interpreted, eager)
require "digest"
require "openssl"
require "zlib"

data = (1..110_000).to_a.join(",")
pieces = data.scan(/.{1,5000}/)
[Digest::MD5.new, OpenSSL::Digest.new("SHA256"), OpenSSL::HMAC.new("key", "SHA1")].each do |fresh|
  shared = fresh.dup
  Array.new(2) { Thread.new { shared << data } }.each(&:join)
  p shared.hexdigest == (pieces * 2).inject(fresh.dup, :<<).hexdigest
end
p Zlib.crc32(data), Zlib.adler32(data)

packed = Zlib.deflate(data)
p Zlib.crc32(packed), Zlib.inflate(packed) == data, Zlib.gunzip(Zlib.gzip(data, level: 0)) == data
p Zlib::Inflate.new.enum_for(:inflate, packed).to_a.join == data

cipher = OpenSSL::Cipher.new("aes-128-ctr").encrypt.tap { it.key = "k" * 16 }
buffer = +"old"
p pieces.map(&cipher.dup.method(:update)).join == cipher.update(data, buffer).b, buffer.bytesize, buffer.encoding

key = OpenSSL::PKey.generate_key("ED25519")
p key.verify(nil, key.sign(nil, data), data)
