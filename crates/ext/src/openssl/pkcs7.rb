# Signed and encrypted messages (RFC 2315), and S/MIME.
module OpenSSL
  class PKCS7
    class PKCS7Error < OpenSSLError; end

    TEXT = 0x1
    NOCERTS = 0x2
    NOSIGS = 0x4
    NOCHAIN = 0x8
    NOINTERN = 0x10
    NOVERIFY = 0x20
    DETACHED = 0x40
    BINARY = 0x80
    NOATTR = 0x100
    NOSMIMECAP = 0x200

    TYPES = { data: 21, signed: 22, enveloped: 23, signedAndEnveloped: 24, digest: 25, encrypted: 26 }.freeze
    private_constant :TYPES

    class << self
      def sign(certificate, key, data, others = nil, flags = nil)
        certificate = X509.__certificate(certificate)
        X509.__expect_private(key)
        message = PKCS7.allocate
        message.__sign(certificate, key, OpenSSL.__bytes(data), X509.__certificates(others || []), flags || 0)
        message.__remember(data)
      end

      def encrypt(certificates, data, cipher = nil, flags = nil)
        unless cipher
          raise ArgumentError, "cipher must be specified. Before version 3.3, the default cipher was RC2-40-CBC."
        end

        message = PKCS7.allocate
        message.__encrypt(X509.__certificates(certificates), OpenSSL.__bytes(data), Cipher.__name(cipher), flags || 0)
        message.__remember(data)
      end

      def read_smime(source) = PKCS7.allocate.then { it.__remember(it.__parse_mail(OpenSSL.__bytes(source))) }

      def write_smime(message, data = nil, flags = nil)
        X509.__expect(message, PKCS7)
        flags = __to_long(flags || 0)
        data = (data || message.data)&.then { OpenSSL.__bytes(it) }
        # OpenSSL would take the mail that it is writing for the content.
        raise PKCS7Error, "the content is not detached" if data && flags.anybits?(DETACHED) && !message.detached?

        message.__to_mail(data, message.detached? ? flags | DETACHED : flags)
      end
    end

    attr_reader :data
    attr_accessor :error_string

    def initialize(source = (is_empty = true))
      return if is_empty

      __parse(OpenSSL.__content(source))
      __remember(nil)
    end

    def type = TYPES.except(:digest).key(self.__type)
    def certificates = __list(:certificates)&.map { X509::Certificate.new(it) }
    def crls = __list(:revocations)&.map { X509::CRL.new(it) }
    def signers = __list(:signers).to_a.map { SignerInfo.allocate.__load(it) }
    def recipients = __list(:recipients).to_a.map { RecipientInfo.allocate.__load(it) }
    def add_certificate(certificate) = tap { __add(:certificates, X509.__certificate(certificate)) }
    def add_crl(revocations) = tap { __add(:revocations, X509.__expect(revocations, X509::CRL).to_der) }
    def add_signer(signer) = tap { X509.__expect(signer, SignerInfo).__join(self) }
    def add_recipient(recipient) = tap { X509.__expect(recipient, RecipientInfo).__join(self) }

    def type=(name)
      name = String.__convert(name).to_sym unless Symbol === name
      __start(TYPES.fetch(name) { raise PKCS7Error, "unknown type #{name.name.inspect}" })
    end

    def detached=(is_detached)
      raise PKCS7Error, "must specify a boolean" unless true.equal?(is_detached) || false.equal?(is_detached)

      __detach(is_detached)
    end

    def cipher=(cipher)
      __use_cipher(Cipher.__name(cipher))
    end

    def certificates=(list)
      __clear(:certificates)
      list.each { add_certificate(it) }
    end

    def crls=(list)
      __clear(:revocations)
      list.each { add_crl(it) }
    end

    def add_data(data)
      content = OpenSSL.__bytes(data)
      self.type = :data if type == :data
      __add_content(content)
      @data = nil
      data
    end
    alias data= add_data

    def verify(certificates, store, content = nil, flags = nil)
      X509.__expect(store, X509::Store)
      content = (content || data)&.then { OpenSSL.__bytes(it) }
      certificates = X509.__certificates(certificates || [])
      is_sound, @error_string, @data = __verify(certificates, store, content, __to_long(flags || 0))
      is_sound
    end

    def decrypt(key, certificate = nil, flags = nil)
      __decrypt(X509.__expect_private(key), certificate && X509.__certificate(certificate), __to_long(flags || 0))
    end

    def __remember(data)
      @data = data
      @error_string = nil
      self
    end

    # Signers and recipients keep their DER, whose second member names a certificate.
    party = Module.new do
      def issuer = X509::Name.new(@__der ? self.__certificate_id[0] : [])
      def serial = @__der ? ASN1.decode(self.__certificate_id[1]).value : BN.new(0)

      def __members = @__der ? ASN1.__split(@__der) : []
      def __certificate_id = ASN1.__split(self.__members[1])
      def __der = @__der || raise(PKCS7Error, "illegal zero content")

      def __load(der)
        @__der = der
        self
      end

      # OpenSSL works out the DER, and says what is wrong, when this joins a message.
      def __try_out(type, list)
        message = PKCS7.new.tap { it.type = type }
        yield message
        __load(message.__list(list)[0])
      end
    end

    class SignerInfo
      def initialize(certificate, key, digest)
        @__credentials = [X509.__certificate(certificate), X509.__expect_private(key), Digest.new(digest)]
        __try_out(:signed, :signers) { __join(it) }
      end

      def signed_time
        attributes = self.__members[3]&.then { ASN1.decode(it).value if it.getbyte(0) == 0xa0 }
        time = attributes&.find { it.value[0].sn == "signingTime" }&.then { it.value[1].value[0] }
        raise PKCS7Error, "" unless time

        time.value if Time === time.value
      end

      def __join(message)
        @__credentials ? message.__add_future_signer(*@__credentials) : message.__add(:signers, self.__der)
      end
    end

    class RecipientInfo
      def initialize(certificate)
        @__certificate = X509.__certificate(certificate)
        __try_out(:enveloped, :recipients) { it.__add_future_recipient(@__certificate, "") }
      end

      def enc_key = @__der ? ASN1.__content(self.__members[3]) : "".b

      def __join(message)
        return message.__add(:recipients, self.__der) unless @__certificate

        message.__add_future_recipient(@__certificate, "PKCS7_add_recipient_info")
      end
    end

    [SignerInfo, RecipientInfo].each { it.include(party) }
    Signer = SignerInfo
  end
end
