# Time stamps (RFC 3161).
module OpenSSL
  module Timestamp
    class TimestampError < OpenSSLError; end

    class << self
      def __read(kind, source) = ASN1.__split(__accept(kind, OpenSSL.__content(source)))
      def __value(der) = der && ASN1.decode(der).value
      def __find(parts, tag) = parts.find { it.getbyte(0) == tag }

      def __identifier(name)
        number, = OpenSSL.__identifier(String.__convert(name)) || raise(ASN1::ASN1Error, "invalid OBJECT ID #{name}")
        ASN1::ObjectId.new(number).to_der
      end
    end

    # It keeps its fields as DER.
    class Request
      def initialize(source = (is_empty = true))
        @__wants_certificate = true
        return if is_empty

        @__version, imprint, *rest = Timestamp.__read(:request, source)
        @__algorithm, @__imprint = ASN1.__split(imprint)
        @__policy, @__nonce, flag, @__extensions =
          [ASN1::OBJECT, ASN1::INTEGER, ASN1::BOOLEAN, 0xa0].map { Timestamp.__find(rest, it) }
        @__wants_certificate = Timestamp.__value(flag)
      end

      def version = (Timestamp.__value(@__version) || 1).to_i
      def algorithm = Timestamp.__value(ASN1.__split(@__algorithm || raise(OpenSSLError, "OBJ_obj2txt"))[0])
      def message_imprint = Timestamp.__value(@__imprint) || "".b
      def policy_id = Timestamp.__value(@__policy)
      def nonce = Timestamp.__value(@__nonce)
      def cert_requested? = !!@__wants_certificate
      def to_text = Timestamp.__print(:request, self.__draft)

      def to_der
        raise TimestampError, "Message imprint missing algorithm" unless @__algorithm
        raise TimestampError, "Message imprint missing hashed message" if message_imprint.empty?

        self.__draft
      end

      def version=(number)
        raise TimestampError, "version must be >= 0!" if (number = __to_long(number)) < 0

        @__version = ASN1::Integer.new(number).to_der
      end

      def algorithm=(name)
        @__algorithm = ASN1.__algorithm(Timestamp.__value(Timestamp.__identifier(name)))
      end

      def message_imprint=(digest)
        @__imprint = ASN1::OctetString.new(digest).to_der
      end

      def policy_id=(name)
        @__policy = Timestamp.__identifier(name)
      end

      def nonce=(number)
        @__nonce = ASN1::Integer.new(number).to_der
      end

      def cert_requested=(is_wanted)
        @__wants_certificate = is_wanted
      end

      # It may be unfinished: a blank stands for the algorithm.
      def __draft
        algorithm = @__algorithm || ASN1.__algorithm("0.0")
        imprint = ASN1.__sequence(algorithm, ASN1::OctetString.new(message_imprint).to_der)
        flag = ASN1::Boolean.new(true).to_der if cert_requested?
        ASN1.__sequence(ASN1::Integer.new(version).to_der, imprint, @__policy, @__nonce, flag, @__extensions)
      end
    end

    class Response
      %i[GRANTED GRANTED_WITH_MODS REJECTION WAITING REVOCATION_WARNING REVOCATION_NOTIFICATION]
        .each_with_index { |name, number| const_set(name, number) }

      # By the number of the bit that is set.
      FAILURES = { 0 => :BAD_ALG, 2 => :BAD_REQUEST, 5 => :BAD_DATA_FORMAT, 14 => :TIME_NOT_AVAILABLE,
                   15 => :UNACCEPTED_POLICY, 16 => :UNACCEPTED_EXTENSION, 17 => :ADD_INFO_NOT_AVAILABLE,
                   25 => :SYSTEM_FAILURE }.freeze
      private_constant :FAILURES

      def initialize(source)
        @__status, @__token = Timestamp.__read(:response, source)
      end

      def status = Timestamp.__value(self.__status[0])
      def status_text = Timestamp.__value(Timestamp.__find(self.__status, 0x30)).to_a.map(&:value)
      def token = @__token && PKCS7.new(@__token)
      def to_der = ASN1.__sequence(ASN1.__sequence(*self.__status), @__token)
      def to_text = Timestamp.__print(:response, to_der)

      def failure_info
        bits = Timestamp.__value(Timestamp.__find(self.__status, ASN1::BIT_STRING))&.unpack1("B*") or return
        FAILURES.find { |bit, _| bits[bit] == "1" }&.last or raise TimestampError, "Unrecognized failure info."
      end

      def token_info
        return unless @__token

        content_of = ->(content_info) { ASN1.__content(ASN1.__split(content_info)[1]) }
        _version, _digests, signed_content = ASN1.__split(content_of.call(@__token))
        TokenInfo.new(ASN1.__content(content_of.call(signed_content)))
      end

      def tsa_certificate
        message = token or return
        signer = message.signers[0] or return
        message.certificates&.find { it.issuer == signer.issuer && it.serial == signer.serial }
      end

      def verify(request, store, others = nil)
        request = X509.__expect(request, Request).__draft
        X509.__expect(store, X509::Store).__verify_timestamp(request, to_der, X509.__certificates(others || []))
        self
      end

      def __status = @__status ? ASN1.__split(@__status) : [ASN1::Integer.new(GRANTED).to_der]
    end

    class TokenInfo
      def initialize(source)
        @__members = Timestamp.__read(:token_info, source)
      end

      def version = Timestamp.__value(self.__members[0]).to_i
      def policy_id = Timestamp.__value(self.__members[1])
      def algorithm = Timestamp.__value(self.__members[2])[0].value[0].value
      def message_imprint = Timestamp.__value(self.__members[2])[1].value
      def serial_number = Timestamp.__value(self.__members[3])
      def gen_time = Timestamp.__value(self.__members[4])
      def ordering = !!__optional(ASN1::BOOLEAN)
      def nonce = __optional(ASN1::INTEGER)
      def to_der = ASN1.__sequence(*self.__members)
      def to_text = Timestamp.__print(:token_info, to_der)

      def __members = @__members || raise(TimestampError, "illegal zero content")
      def __optional(tag) = Timestamp.__value(Timestamp.__find(self.__members.drop(5), tag))
    end

    class Factory
      attr_accessor :allowed_digests, :default_policy_id, :serial_number, :gen_time, :additional_certs

      def create_timestamp(key, certificate, request)
        X509.__expect_private(key)
        certificate = X509.__certificate(certificate)
        X509.__expect(request, Request)
        raise TimestampError, "@gen_time must be a Time." unless gen_time.instance_of?(Time)
        raise TimestampError, "@serial_number must be set." if serial_number.nil?

        policy = request.policy_id || default_policy_id
        raise TimestampError, "No policy id in the request and no default policy set" unless policy

        parts = [certificate, ASN1::Integer.new(serial_number).to_der, Timestamp.__identifier(policy), request.__draft]
        others = X509.__certificates([*additional_certs])
        digests = Array === allowed_digests ? allowed_digests.map { Digest.new(it) } : []
        Response.new(Timestamp.__respond(key, parts, others, digests, gen_time.to_i))
      end
    end
  end
end
