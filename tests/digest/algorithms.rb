# Each algorithm gives its known digest, in one call or piece by piece.
require "digest"
require "digest/bubblebabble"

[Digest::MD5, Digest::RMD160, Digest::SHA1, Digest::SHA256, Digest::SHA384, Digest::SHA512, Digest::SHA2].each do |algorithm|
  running = algorithm.new << "a"
  copy = running.dup.update("bc")
  p [copy, copy == algorithm.hexdigest("abc"), running.base64digest, running.block_length, running.size]
  p [running.bubblebabble, running.hexdigest!, running == algorithm.new]
end
p Digest.bubblebabble("abc"), Digest.hexencode("\xff\0")
