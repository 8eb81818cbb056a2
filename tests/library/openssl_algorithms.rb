# OpenSSL's digests, ciphers, key derivation, numbers, keys and ASN.1 give the standard answers, and refuse bad input.
require "openssl"
require_relative "../support/attempt"

def hex(bytes) = bytes.unpack1("H*")
def refused = attempt { yield rescue $!.class }

p OpenSSL::Digest.hexdigest("SHA3-256", "abc"), OpenSSL::Digest.new("SHA1", "a").dup.update("bc"), OpenSSL::HMAC.hexdigest("SHA256", "key", "text")
p hex(OpenSSL::KDF.pbkdf2_hmac("pass", salt: "salt", iterations: 9, length: 9, hash: "sha1"))
p hex(OpenSSL::KDF.hkdf("secret", salt: "salt", info: "info", length: 40, hash: "sha256"))
p hex(OpenSSL::KDF.scrypt("pass", salt: "salt", N: 16, r: 1, p: 1, length: 9))
refused { OpenSSL::Digest.new("nonsense") }

def cipher(name, direction) = OpenSSL::Cipher.new(name).send(direction).tap { it.key = "k" * it.key_len }.tap { it.iv = "v" * it.iv_len }
sealer = cipher("aes-256-gcm", :encrypt).tap { it.auth_data = "header" }
sealed = sealer.update("message") + sealer.final
p hex(sealed), hex(sealer.auth_tag)
%w[header forged].each do |header|
  opener = cipher("aes-256-gcm", :decrypt)
  opener.auth_tag = sealer.auth_tag
  opener.auth_data = header
  refused { opener.update(sealed) + opener.final }
end
p hex(OpenSSL::Cipher.new("aes-128-cbc").encrypt.tap { it.pkcs5_keyivgen("pass", "12345678", 3) }.then { it.update("x" * 20) + it.final })
attempt { OpenSSL::Cipher.new("aes-128-cbc").key = "short" }
refused { cipher("aes-128-cbc", :decrypt).then { it.update("x" * 16) + it.final } }

number = OpenSSL::BN.new("-FF01", 16)
p [number.to_s, number.to_s(16), number.to_s(0), number.to_s(2), OpenSSL::BN.new(number.to_s(0), 0).to_i, (number / 7).map(&:to_i), (number >> 4).to_i]
p 4.to_bn.mod_exp(13, 497).to_i, 3.to_bn.mod_inverse(11).to_i, 97.to_bn.prime?, OpenSSL::BN.rand(64).num_bits
refused { 2.to_bn.mod_inverse(4) }

rsa = OpenSSL::PKey::RSA.new(1024)
public = OpenSSL::PKey.read(rsa.public_to_pem)
p [public.private?, public.n == rsa.n, rsa.p * rsa.q == rsa.n, rsa.to_pem.lines[0], OpenSSL::PKey::RSA.new(rsa.to_der).to_der == rsa.to_der]
p public.verify("SHA256", rsa.sign("SHA256", "text"), "text"), public.verify("SHA256", rsa.sign("SHA256", "text"), "other")
p rsa.private_decrypt(public.public_encrypt("secret")), public.public_decrypt(rsa.private_encrypt("notice"))
p public.verify_pss("SHA256", rsa.sign_pss("SHA256", "text", salt_length: :digest, mgf1_hash: "SHA256"), "text", salt_length: :auto, mgf1_hash: "SHA256")
locked = rsa.export(OpenSSL::Cipher.new("aes-128-cbc"), "password")
p OpenSSL::PKey.read(locked, "password").d == rsa.d, OpenSSL::PKey.read(rsa.private_to_pem("aes-128-cbc", "password")) { "password" }.private?
refused { OpenSSL::PKey.read(locked, "wrong") }
refused { OpenSSL::PKey::EC.new(rsa.to_pem) }
attempt { public.sign("SHA256", "text") }

ours, theirs = Array.new(2) { OpenSSL::PKey::EC.generate("prime256v1") }
group = ours.group
p [group.curve_name, group.degree, group.order.to_s(16), group.generator.mul(ours.private_key) == ours.public_key, ours.check_key]
p ours.dh_compute_key(theirs.public_key) == theirs.derive(ours), hex(group.generator.add(group.generator).to_octet_string(:compressed))
edwards = OpenSSL::PKey.new_raw_private_key("ED25519", "s" * 32)
p edwards.oid, hex(edwards.raw_public_key), hex(edwards.sign(nil, "text"))

asn1 = OpenSSL::ASN1
value = asn1::Sequence([asn1::Integer(-129), asn1::ObjectId("sha256"), asn1::UTCTime(Time.utc(2020)), asn1::Null(nil),
                        asn1::OctetString("x" * 130, 40, :EXPLICIT), asn1::BitString("\xf0", 1, :IMPLICIT), asn1::Set([asn1::Boolean(true)])])
p hex(value.to_der), asn1.decode(value.to_der).to_der == value.to_der, asn1.decode(value.to_der).map { [it.class, it.tag, it.tag_class] }
p asn1.decode("\x30\x80\x02\x01\x05\0\0").then { [it.indefinite_length, it.value.size, hex(it.to_der)] }
["", "\x30", "\x30\x05\x02", "\x02\x00", "\x05\x00\x00", "\x30\x80\x05\x00"].each { |der| refused { asn1.decode(der) } }
