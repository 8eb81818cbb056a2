require "openssl"

# A certificate and its key: by default an authority's if there is no issuer, which is a certificate and its key.
def issue(name, issuer = nil, hosts: nil, valid: (Time.now - 60)..(Time.now + 3600), serial: 1, usage: nil,
          is_authority: !issuer, extensions: {}, key: OpenSSL::PKey::EC.generate("prime256v1"))
  certificate = OpenSSL::X509::Certificate.new
  certificate.version = 2
  certificate.serial = serial
  certificate.subject = OpenSSL::X509::Name.parse("/O=Test/CN=#{name}")
  certificate.issuer = (issuer ? issuer[0] : certificate).subject
  certificate.public_key = key
  certificate.not_before = valid.begin
  certificate.not_after = valid.end
  factory = OpenSSL::X509::ExtensionFactory.new(issuer ? issuer[0] : certificate, certificate)
  certificate.add_extension(factory.create_extension("basicConstraints", "CA:#{is_authority.to_s.upcase}", true))
  certificate.add_extension(factory.create_extension("subjectKeyIdentifier", "hash"))
  certificate.add_extension(factory.create_extension("subjectAltName", hosts)) if hosts
  certificate.add_extension(factory.create_extension("extendedKeyUsage", usage, true)) if usage
  extensions.each { |oid, value| certificate.add_extension(factory.create_extension(oid, value)) }
  [certificate.sign(issuer ? issuer[1] : key, "SHA256"), key]
end
