# Entries that are added to a revocation list take their places by serial number, and a copy keeps its own.
require "openssl"

def entry(serial)
  OpenSSL::X509::Revoked.new.tap do |entry|
    entry.serial = serial
    entry.time = Time.utc(2020)
  end
end

list = OpenSSL::X509::CRL.new
[5, 300, 1, 2**70, 4].each { list.add_revoked(entry(it)) }
p list.revoked.map { it.serial.to_i }

key = OpenSSL::PKey::EC.generate("prime256v1")
list.last_update = Time.utc(2020)
list.sign(key, "SHA256").add_revoked(entry(3))
copy = list.sign(key, "SHA256").dup
copy.add_revoked(entry(2))
p list.revoked.map { it.serial.to_i }, copy.revoked.map { it.serial.to_i }
