module OpenSSL
  module Netscape
    class SPKIError < OpenSSLError; end

    # A signed public key and challenge. It keeps the DER of the key, and of the signature's algorithm and bits.
    class SPKI
      def initialize(source = nil)
        __load(X509.__accept_signed_key(source)) unless source.nil?
      end

      def challenge = (@__challenge || "").b
      def public_key = PKey.__decode_public(@__key || "") || raise(SPKIError, "decode error")
      def sign(key, digest) = __load(X509.__sign(:spki, self.__draft, X509.__expect_private(key), Digest.new(digest)))
      def verify(key) = X509.__verify(:spki, self.__draft, key)
      def to_der = @__signature ? self.__draft : raise(SPKIError, "i2d_NETSCAPE_SPKI: illegal zero content")
      def to_pem = [to_der].pack("m0").b
      alias to_s to_pem
      def to_text = X509.__print(:spki, self.__draft)

      def challenge=(text)
        @__challenge = String.__convert(text).b
      end

      def public_key=(key)
        @__key = X509.__expect(key, PKey::PKey).public_to_der
      end

      def __load(der)
        body, *@__signature = ASN1.__split(der)
        @__key, challenge = ASN1.__split(body)
        @__challenge = ASN1.__content(challenge)
        self
      end

      # It may be unfinished: blanks stand for the fields that OpenSSL could not read it without.
      def __draft
        blanks = X509.__blank_signature
        body = ASN1.__sequence(@__key || ASN1.__sequence(*blanks), ASN1::IA5String.new(challenge).to_der)
        ASN1.__sequence(body, *@__signature || blanks)
      end
    end
  end
end
