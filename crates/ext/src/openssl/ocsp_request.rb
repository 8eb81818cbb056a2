module OpenSSL
  module OCSP
    class Request
      def initialize(source = nil)
        return if source.nil?

        body, @__signature = OCSP.__members(:REQUEST, source)
        parts = ASN1.__split(body)
        @__version, @__requestor = [0, 1].map { ASN1.__take_tagged(parts, it) }
        @__questions = ASN1.__split(parts.shift)
        @__extensions = OCSP.__take_list(parts, 2)
      end

      def certid = (@__questions.map { CertificateId.new(ASN1.__split(it)[0]) } if @__questions&.any?)
      def signed? = !@__signature.nil?
      def verify(certificates, store, flags = nil) = __verify(certificates, store, flags)
      def to_der = ASN1.__sequence(self.__body, @__signature)

      def add_certid(id)
        @__questions = [*@__questions, ASN1.__sequence(X509.__expect(id, CertificateId).to_der)]
        self
      end

      def check_nonce(response)
        nonces = [self, X509.__expect(response, BasicResponse)].map { it.__nonce }
        case nonces.map { it && X509::Extension.new(it).value_der }
        in [nil, nil] then 2
        in [nil, _] then 3
        in [_, nil] then -1
        in [asked, answered] then asked == answered ? 1 : 0
        end
      end

      def sign(certificate, key, others = nil, flags = nil, digest = nil)
        chain = __credentials(certificate, key, others, __to_long(flags || 0), "OCSP_request_sign")
        directory_name = 4
        @__requestor = ASN1.__explicit(directory_name, certificate.subject.to_der)
        signature = OCSP.__sign(self.__body, key, digest)
        @__signature = ASN1.__explicit(0, ASN1.__sequence(*signature, OCSP.__list(0, chain)))
        self
      end

      def __body
        ASN1.__sequence(@__version && ASN1.__explicit(0, @__version), @__requestor && ASN1.__explicit(1, @__requestor),
                        ASN1.__sequence(*@__questions), OCSP.__list(2, @__extensions))
      end
    end
  end
end
