# PKCS #7 messages are signed, verified, encrypted and decrypted, in DER, PEM and S/MIME.
require_relative "../support/attempt"
require_relative "../support/certificates"

PKCS7 = OpenSSL::PKCS7
def empty(type) = PKCS7.new.tap { it.type = type }

authority = issue("Authority")
certificate, key = issue("signer", authority, serial: 7)
store = OpenSSL::X509::Store.new.add_cert(authority[0])
check = ->(message, *rest) { p [message.verify(nil, *rest), message.error_string, message.data] }

signed = PKCS7.sign(certificate, key, "one\ntwo", [authority[0]])
copy = PKCS7.new(signed.to_pem)
p signed.data, copy.data, copy.type, copy.detached?, copy.certificates.map(&:subject).sort, copy.crls, copy.dup.to_der == signed.to_der
p copy.signers.map { [it.issuer, it.serial.to_i, (Time.now - it.signed_time).abs < 600] }, copy.recipients, copy.to_text.lines[1]
check.call(copy, store)
check.call(PKCS7.new(signed.to_der), OpenSSL::X509::Store.new)
check.call(PKCS7.new(signed.to_der.sub("two", "too")), store)

puts "a store's callback decides, even if it empties the message"
lenient = OpenSSL::X509::Store.new
lenient.verify_callback = proc { (copy.certificates = []) && true }
check.call(copy, lenient)

puts "detached"
detached = PKCS7.sign(certificate, key, "text", nil, PKCS7::DETACHED | PKCS7::BINARY)
[nil, "text", "other"].each { check.call(PKCS7.new(detached.to_der), store, it) }
[detached, signed].each do |message|
  mail = PKCS7.write_smime(message)
  p mail[/^Content-Type: [^;]*/]
  check.call(PKCS7.read_smime(mail), store)
end

puts "by parts"
parts = empty(:signed).add_signer(PKCS7::SignerInfo.new(certificate, key, "SHA384")).add_certificate(certificate)
parts.add_data("parts")
check.call(PKCS7.new(parts.to_der), store)
p parts.add_signer(signed.signers[0]).signers.size
p empty(:data).tap { it.data = "x" }.to_der, %w[signed enveloped signedAndEnveloped encrypted digest].map { empty(it).type }

puts "encrypted"
reader, secret = issue("reader", authority, serial: 9, key: OpenSSL::PKey::RSA.new(2048))
sealed = PKCS7.new(PKCS7.encrypt([reader], "secret\n", "aes-128-cbc", PKCS7::BINARY).to_der)
p sealed.type, sealed.decrypt(secret, reader), sealed.recipients.map { [it.issuer, it.serial.to_i, secret.decrypt(it.enc_key).size] }
envelope = empty(:enveloped).add_recipient(PKCS7::RecipientInfo.new(reader))
envelope.cipher = OpenSSL::Cipher.new("aes-256-cbc")
envelope.add_data("by parts")
p PKCS7.new(envelope.to_der).decrypt(secret)

puts "mistakes"
attempt { sealed.decrypt(key, certificate) }
attempt { signed.decrypt(key) }
attempt { PKCS7.encrypt([reader], "text") }
attempt { PKCS7.sign(certificate, secret, "text") }
attempt { PKCS7.sign(reader, secret.public_key, "text") }
attempt { PKCS7.new("nonsense") }
attempt { PKCS7.new(OpenSSL::ASN1::Sequence([OpenSSL::ASN1::ObjectId("pkcs7-signedData")])) }
attempt { PKCS7.read_smime("nonsense") }
attempt { PKCS7.allocate.then { [it.type, it.signers, it.certificates, it.verify(nil, store)] } }
attempt { PKCS7.allocate.add_data("text") }
attempt { PKCS7.allocate.to_der }
attempt { empty(:other) }
attempt { empty(:data).add_certificate(certificate) }
attempt { empty(:data).detached = true }
attempt { empty(:signed).add_signer(1) }
attempt { empty(:enveloped).add_data("text") }
attempt { PKCS7::SignerInfo.allocate.issuer }
attempt { signed.verify(nil, nil) }
