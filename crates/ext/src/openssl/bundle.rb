module OpenSSL
  class PKCS12
    class PKCS12Error < OpenSSLError; end

    KEY_EX = 0x10
    KEY_SIG = 0x80

    attr_reader :key, :certificate, :ca_certs

    def self.create(password, name, key, certificate, others = nil, key_cipher = nil, certificate_cipher = nil,
                    key_rounds = nil, check_rounds = nil, key_use = nil)
      unknown = [key_cipher, certificate_cipher].compact.find { !OpenSSL.__identifier(it) }
      raise ArgumentError, "Unknown PBE algorithm #{unknown}" if unknown
      raise ArgumentError, "Unknown key usage type #{key_use}" unless [nil, 0, KEY_EX, KEY_SIG].include?(key_use)

      certificates = [certificate, *others].map { X509.__expect(it, X509::Certificate).to_der }
      texts = [password, name, key_cipher, certificate_cipher]
      new(OpenSSL.__make_bundle(key, certificates, texts, [key_rounds, check_rounds, key_use]), password)
    end

    def initialize(source, password = nil)
      @__der = OpenSSL.__content(source)
      @key, own, others = OpenSSL.__open_bundle(@__der, password)
      @certificate = own && X509::Certificate.new(own)
      @ca_certs = others&.map { X509::Certificate.new(it) }
    end

    def to_der = @__der&.dup || raise(PKCS12Error, "illegal zero content")

    def set_mac(password, salt = nil, rounds = nil, digest = nil)
      @__der = OpenSSL.__seal_bundle(to_der, password, salt, rounds || 0, digest)
      nil
    end
  end
end
