# A signed public key and challenge survives Base64 and DER, and no longer verifies once it is changed.
require "openssl"
require_relative "../support/attempt"

SPKI = OpenSSL::Netscape::SPKI
key, other = Array.new(2) { OpenSSL::PKey::EC.generate("prime256v1") }
spki = SPKI.new
attempt { spki.to_der }
attempt { spki.public_key }
spki.challenge = "challenge"
spki.public_key = key
spki.sign(key, "SHA256")
[spki.to_pem, spki.to_der].map { SPKI.new(it) }.each do |copy|
  p [copy.challenge, copy.verify(copy.public_key), copy.verify(other), copy.to_text.lines.grep(/Challenge/)]
end
spki.challenge = "changed"
p spki.verify(key)
attempt { SPKI.new("nonsense") rescue $!.class }
