# Providers come and go, errors carry OpenSSL's details, and arguments of the wrong kind are refused.
require_relative "../support/attempt"
require_relative "../support/certificates"

OpenSSL::Provider.load("default")
provider = OpenSSL::Provider.load("null")
p provider, OpenSSL::Provider.provider_names.include?("null"), provider.unload, OpenSSL::Provider.provider_names.include?("null"), provider
attempt { provider.name }
attempt { provider.unload }
p OpenSSL.debug, (OpenSSL.debug = 1) && OpenSSL.debug, OpenSSL.debug = false

# Only a provider knows these names.
p OpenSSL::Digest.new("KECCAK-KMAC-128").digest_length, OpenSSL::Cipher.new("AES-128-CBC-CTS").key_len

error = (OpenSSL::X509::ExtensionFactory.new.create_extension("subjectAltName", "IP:nowhere") rescue $!)
p [error.message, error.errors.last, error.detailed_message.lines.last].map { it.end_with?("nowhere)") }

certificate, key = issue("owner")
bundle = OpenSSL::PKCS12.create("password", "name", key, certificate)
p bundle.set_mac("password", "salt", 99, "SHA512"), OpenSSL::PKCS12.new(bundle.to_der, "password").certificate == certificate
p OpenSSL::ASN1.decode(bundle.to_der).value[2].value.then { |digest, salt, rounds| [digest.value[0].value[0].sn, salt.value, rounds.value.to_i] }
p OpenSSL::PKey.read(key.public_to_der + key.private_to_pem).private?, OpenSSL::ASN1::ASN1Data.new("", 40, :UNIVERSAL).to_der

attempt { OpenSSL::BN.new(nil) }
attempt { OpenSSL::PKCS12.allocate.to_der }
attempt { key.sign("SHA256", "text", []) }
attempt { certificate.subject = nil }
attempt { OpenSSL::X509::Store.new.dup }
attempt { OpenSSL::X509::ExtensionFactory.new(1) }
attempt { OpenSSL::X509::Attribute.new("challengePassword", OpenSSL::ASN1::Set([], 17, :EXPLICIT)) rescue $!.class }
attempt { OpenSSL::SSL::SSLContext.new.groups = nil }
