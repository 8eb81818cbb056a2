# Certificates, requests and revocation lists survive signing and parsing, and a store trusts only sound chains.
require_relative "../support/attempt"
require_relative "../support/certificates"

X509 = OpenSSL::X509
authority = issue("Authority")
leaf, key = issue("leaf", authority, hosts: "DNS:example.test,IP:127.0.0.1", serial: 2**70)
copy = X509::Certificate.new(leaf.to_pem)
p copy == leaf, copy.subject, copy.issuer.to_a, copy.serial.to_i, copy.signature_algorithm, copy.extensions.map(&:to_a).values_at(0, 2)
p copy.verify(authority[1]), copy.verify(key), copy.check_private_key(key), copy.to_text.lines[0], X509::Certificate.load(leaf.to_pem * 2).size
p %w[example.test 127.0.0.1 other.test].map { OpenSSL::SSL.verify_certificate_identity(copy, it) }
copy.serial = 3
p copy.verify(authority[1])
attempt { X509::Certificate.new("nonsense") rescue $!.class }

name = X509::Name.parse_rfc2253("CN=Zo\\C3\\AB,DC=example,C=NZ")
p name.to_s, name.to_utf8, name.to_s(X509::Name::ONELINE), name.hash, name == X509::Name.new(name.to_der), name <=> leaf.subject

store = X509::Store.new
report = ->(certificate) { p [store.verify(certificate), store.error_string, store.chain.size] }
report.call(leaf)
store.add_cert(authority[0])
report.call(leaf)
report.call(issue("old", authority, valid: Time.utc(2001)..Time.utc(2002))[0])
report.call(issue("forged", [authority[0], key])[0])
p store.verify(leaf) { |is_sound, context| is_sound && context.current_cert.subject != leaf.subject }, store.error

revocations = X509::CRL.new
revocations.version = 1
revocations.issuer = authority[0].subject
revocations.last_update = Time.now - 60
revocations.next_update = Time.now + 60
revocations.add_revoked(X509::Revoked.new.tap { it.serial = leaf.serial }.tap { it.time = Time.utc(2020) })
revocations = X509::CRL.new(revocations.sign(authority[1], "SHA256").to_pem)
p revocations.verify(authority[1]), revocations.revoked.map { [it.serial.to_i, it.time] }
store.add_crl(revocations).flags = X509::V_FLAG_CRL_CHECK
report.call(leaf)

request = X509::Request.new
request.subject = name
request.public_key = key
request.add_attribute(X509::Attribute.new("challengePassword", OpenSSL::ASN1::Set([OpenSSL::ASN1::UTF8String("word")])))
request = X509::Request.new(request.sign(key, "SHA256").to_der)
p request.verify(request.public_key), request.subject == name, request.attributes.map { [it.oid, it.value.first.value] }

der = OpenSSL::PKCS12.create("password", "name", key, leaf, [authority[0]]).to_der
bundle = OpenSSL::PKCS12.new(der, "password")
p bundle.key.to_der == key.to_der, bundle.certificate == leaf, bundle.ca_certs == [authority[0]]
attempt { OpenSSL::PKCS12.new(der, "wrong") }
