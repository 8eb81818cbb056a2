# The Online Certificate Status Protocol (RFC 6960): what requests and responses share. All keep their fields as DER.
module OpenSSL
  module OCSP
    class OCSPError < OpenSSLError; end

    {
      NOCERTS: 0x1, NOINTERN: 0x2, NOSIGS: 0x4, NOCHAIN: 0x8, NOVERIFY: 0x10, NOEXPLICIT: 0x20, NOCASIGN: 0x40,
      NODELEGATED: 0x80, NOCHECKS: 0x100, TRUSTOTHER: 0x200, RESPID_KEY: 0x400, NOTIME: 0x800,
      RESPONSE_STATUS_SUCCESSFUL: 0, RESPONSE_STATUS_MALFORMEDREQUEST: 1, RESPONSE_STATUS_INTERNALERROR: 2,
      RESPONSE_STATUS_TRYLATER: 3, RESPONSE_STATUS_SIGREQUIRED: 5, RESPONSE_STATUS_UNAUTHORIZED: 6,
      REVOKED_STATUS_NOSTATUS: -1, REVOKED_STATUS_UNSPECIFIED: 0, REVOKED_STATUS_KEYCOMPROMISE: 1,
      REVOKED_STATUS_CACOMPROMISE: 2, REVOKED_STATUS_AFFILIATIONCHANGED: 3, REVOKED_STATUS_SUPERSEDED: 4,
      REVOKED_STATUS_CESSATIONOFOPERATION: 5, REVOKED_STATUS_CERTIFICATEHOLD: 6, REVOKED_STATUS_REMOVEFROMCRL: 8,
      V_CERTSTATUS_GOOD: 0, V_CERTSTATUS_REVOKED: 1, V_CERTSTATUS_UNKNOWN: 2, V_RESPID_NAME: 0, V_RESPID_KEY: 1
    }.each { |name, number| const_set(name, number) }

    class << self
      def __members(name, source) = ASN1.__split(__accept(name, OpenSSL.__der(source)))
      def __incomplete = raise(OCSPError, "illegal zero content")

      # An optional list with an explicit tag, taken from the start of the parts.
      def __take_list(parts, tag) = ASN1.__take_tagged(parts, tag)&.then { ASN1.__split(it) }
      def __list(tag, members) = members && ASN1.__explicit(tag, ASN1.__sequence(*members))
    end

    class CertificateId
      def initialize(subject, issuer = (is_encoded = true), digest = nil)
        @__members = is_encoded ? OCSP.__members(:CERTID, subject) : __identify(subject, issuer, digest)
      end

      def hash_algorithm = ASN1.decode(ASN1.__split(__member(0))[0]).then { it.ln || it.oid }
      def issuer_name_hash = ASN1.__content(__member(1)).unpack1("H*")
      def issuer_key_hash = ASN1.__content(__member(2)).unpack1("H*")
      def serial = ASN1.decode(__member(3)).value
      def to_der = ASN1.__sequence(*@__members || OCSP.__incomplete)
      def cmp(other) = cmp_issuer(other) && serial == other.serial
      def cmp_issuer(other) = X509.__expect(other, CertificateId).__issuer == self.__issuer

      def __member(index) = (@__members || OCSP.__incomplete)[index]
      def __issuer = [hash_algorithm, issuer_name_hash, issuer_key_hash]

      def __identify(subject, issuer, digest)
        [subject, issuer].each { X509.__expect(it, X509::Certificate) }
        digest = Digest.new(digest || "SHA1")
        hashes = [subject.issuer.to_der, issuer.__key_bits].map { ASN1::OctetString.new(digest.digest(it)).to_der }
        [ASN1.__algorithm(digest.name), *hashes, ASN1::Integer.new(subject.serial).to_der]
      end
    end

    # Lists are replaced and never changed, so that copies can share them.
    signed = Module.new do
      def add_nonce(nonce = nil)
        nonce = String.__convert(nonce || "")
        nonce = ASN1::OctetString.new(nonce.empty? ? Random.random_bytes(16) : nonce)
        @__extensions = [*(@__extensions.to_a - [self.__nonce]), X509::Extension.new("Nonce", nonce).to_der]
        self
      end

      # The DER of its extension.
      def __nonce = @__extensions&.find { X509::Extension.new(it).oid == "Nonce" }

      # The DER of the certificates that go with a signature, or nil for none.
      def __credentials(certificate, key, others, flags, what)
        chain = [X509.__certificate(certificate), *X509.__certificates(others || [])]
        unless certificate.check_private_key(X509.__expect_private(key))
          raise OCSPError, "#{what}: private key does not match certificate"
        end

        chain unless others.nil? || flags.anybits?(NOCERTS)
      end

      def __verify(certificates, store, flags)
        X509.__expect(store, X509::Store)
        certificates = X509.__certificates(certificates)
        !@__signature.nil? && store.__trusts_ocsp?(Request === self, to_der, certificates, flags || 0)
      end
    end
    %i[Request BasicResponse].each { const_set(it, Class.new).include(signed) }
  end
end
