# Generating a key or parameters yields its progress, and leaving the block ends it.
require "openssl"

seen = []
key = OpenSSL::PKey.generate_key("RSA", rsa_keygen_bits: 1024) { |*figures| !(seen << figures) }
p key.n.num_bits, seen.first, seen.last, seen.map(&:size).uniq

stages = []
OpenSSL::PKey.generate_parameters("DSA", dsa_paramgen_bits: 1024) { |stage, _count| stages << stage }
p stages.uniq.sort

p(OpenSSL::PKey::RSA.new(1024) { break :left })
begin
  OpenSSL::PKey::DH.generate(2048) { raise IOError, "enough" }
rescue IOError => e
  p e, OpenSSL.errors
end
