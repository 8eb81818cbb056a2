# Compressing and generating parameters let other threads run, and end at a timeout. (modes: interpreted, eager)
require "openssl"
require "timeout"
require "zlib"

def cut_short(&)
  Timeout.timeout(0.02, &)
  :finished
rescue Timeout::Error, Zlib::DataError # CRuby raises the second as it closes the unfinished stream.
  :interrupted
end

data = Random.new(1).bytes(1 << 20).tr("\0-\xff".b, "abcd" * 64) * 64
p(cut_short { Zlib.deflate(data, 9) })
p(cut_short { OpenSSL::PKey.generate_parameters("DH", dh_paramgen_prime_len: 8192) })
