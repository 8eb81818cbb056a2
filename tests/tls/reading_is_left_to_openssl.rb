# Requests, revocation lists, curves and keys are read as themselves, and keep the bytes that were signed.
require_relative "../support/certificates"

def class_of_error
  p yield
rescue OpenSSL::OpenSSLError, ArgumentError => e
  p e.class
end

root = issue("root")
def request(name, key, note = nil)
  made = OpenSSL::X509::Request.new
  made.subject = OpenSSL::X509::Name.parse("/CN=#{name}")
  made.public_key = key
  made.add_attribute(OpenSSL::X509::Attribute.new("1.2.3", OpenSSL::ASN1::Set([OpenSSL::ASN1::UTF8String(note)]))) if note
  made.sign(key, "SHA256")
end
quoting = request("outer", root[1], "#{"x" * 66_000}\n#{request("inner", root[1]).to_pem}")
puts OpenSSL::X509::Request.new(quoting.to_der).subject
puts OpenSSL::X509::Request.new("\uFEFF#{quoting.to_pem.gsub("\n", " \r\n")}").subject

list = OpenSSL::X509::CRL.new
list.issuer = root[0].subject
list.last_update = Time.now
list.sign(root[1], "SHA256")
puts OpenSSL::X509::CRL.new("#{root[0].to_pem}#{list.to_pem.gsub("\n", " \n")}").issuer
p OpenSSL::PKey::EC::Group.new("a note\n#{root[1].group.to_pem.gsub("\n", " \n")}").curve_name

# A key of an unknown kind is not the one whose PEM it holds.
parts = OpenSSL::ASN1.decode(root[0].to_der)
unknown = OpenSSL::ASN1::Sequence([OpenSSL::ASN1::ObjectId("1.2.3")])
parts.value[0].value[6] = OpenSSL::ASN1::Sequence([unknown, OpenSSL::ASN1::BitString("\n#{root[1].public_to_pem}")])
class_of_error { OpenSSL::X509::Certificate.new(parts.to_der).public_key }

# A version that is spelled out, though it is the default.
parts = OpenSSL::ASN1.decode(root[0].to_der)
body = parts.value[0]
body.value[0].value[0] = OpenSSL::ASN1::Integer(0)
body.value.pop
parts.value[2] = OpenSSL::ASN1::BitString(root[1].sign("SHA256", body.to_der))
spelled = OpenSSL::X509::Certificate.new(parts.to_der)
p spelled.to_der == parts.to_der, spelled.verify(root[1])
spelled.serial = 9
p spelled.serial.to_i

class_of_error { OpenSSL::X509::Certificate.load("") }
class_of_error { OpenSSL::X509::Certificate.new(root[0].to_pem.sub("CERTIFICATE", "ANY CERTIFICATE")) }
class_of_error { OpenSSL::X509::Name.new("0\x03\x02\x01\x01") }
class_of_error { OpenSSL::SSL::Session.new("0\x03\x02\x01\x01") }
class_of_error { OpenSSL::X509::Extension.new("0\x06\x02\x01\x01\x02\x01\x01") }
