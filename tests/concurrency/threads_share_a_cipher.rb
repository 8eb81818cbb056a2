# Threads that share a Cipher take turns at it, however long their updates. (modes: default, eager)
require "openssl"

def new_cipher = OpenSSL::Cipher.new("aes-128-ctr").encrypt.tap { |cipher| cipher.key = cipher.iv = "k" * 16 }

[16, 1 << 20].each do |size|
  shared, alone = new_cipher, new_cipher
  pieces = Array.new(3) { Thread.new { Array.new(5) { shared.update("a" * size) } } }.flat_map(&:value)
  p pieces.sort == Array.new(15) { alone.update("a" * size) }.sort
end
