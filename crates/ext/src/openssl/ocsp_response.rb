module OpenSSL
  module OCSP
    class Response
      def self.create(status, basic)
        basic &&= ASN1::OctetString.new(X509.__expect(basic, BasicResponse).to_der).to_der
        answer = basic && ASN1.__explicit(0, ASN1.__sequence(ASN1::ObjectId.new("basicOCSPResponse").to_der, basic))
        new(ASN1.__sequence(ASN1::Enumerated.new(__to_long(status)).to_der, answer))
      end

      def initialize(source = nil)
        @__status, @__answer = OCSP.__members(:RESPONSE, source) unless source.nil?
      end

      def status = @__status ? ASN1.decode(@__status).value.to_i : -1
      def to_der = ASN1.__sequence(@__status || ASN1::Enumerated.new(0).to_der, @__answer)

      def status_string
        name = OCSP.constants.grep(/\ARESPONSE_STATUS_/).find { OCSP.const_get(it) == status }
        name ? name.name.delete_prefix("RESPONSE_STATUS_").downcase : +"(UNKNOWN)"
      end

      def basic
        kind, content = @__answer && ASN1.decode(@__answer).value[0].value
        BasicResponse.new(content.value) if kind&.sn == "basicOCSPResponse"
      rescue OCSPError
        nil
      end
    end

    class BasicResponse
      def initialize(source = nil)
        return if source.nil?

        body, *rest = OCSP.__members(:BASICRESP, source)
        @__signature = rest.shift(2)
        @__certificates = OCSP.__take_list(rest, 0)
        parts = ASN1.__split(body)
        @__version = ASN1.__take_tagged(parts, 0)
        @__responder, @__produced = parts.shift(2)
        @__answers = ASN1.__split(parts.shift)
        @__extensions = OCSP.__take_list(parts, 1)
      end

      def responses = @__answers.to_a.map { SingleResponse.new(it) }
      def find_response(id) = X509.__expect(id, CertificateId) && responses.find { it.certid.cmp(id) }
      def verify(certificates, store, flags = nil) = __verify(certificates, store, flags)
      def to_der = ASN1.__sequence(self.__body, *@__signature || OCSP.__incomplete, OCSP.__list(0, @__certificates))

      def status
        responses.map do |answer|
          is_revoked = answer.cert_status == V_CERTSTATUS_REVOKED
          revocation = is_revoked ? [answer.revocation_reason, answer.revocation_time] : [REVOKED_STATUS_NOSTATUS, nil]
          [answer.certid, answer.cert_status, *revocation, answer.this_update, answer.next_update, answer.extensions]
        end
      end

      def copy_nonce(request)
        nonce = X509.__expect(request, Request).__nonce or return 2
        @__extensions = [*@__extensions, nonce]
        1
      end

      def add_status(id, status, reason, revocation_time, this_update, next_update, extensions)
        id = X509.__expect(id, CertificateId).to_der
        extensions = X509.__expect(extensions || [], Array).map { X509.__expect(it, X509::Extension).to_der }
        answer = ASN1.__sequence(id, __verdict(__to_long(status), reason, revocation_time), __time(this_update),
                                 next_update && ASN1.__explicit(0, __time(next_update)),
                                 (OCSP.__list(1, extensions) if extensions.any?))
        @__answers = [*@__answers, answer]
        self
      end

      def sign(certificate, key, others = nil, flags = nil, digest = nil)
        flags = __to_long(flags || 0)
        chain = __credentials(certificate, key, others, flags, "OCSP_basic_sign")
        @__responder = __responder(certificate, flags.anybits?(RESPID_KEY))
        # The field is not optional, so a response that is to have no time gets the epoch.
        @__produced = flags.anybits?(NOTIME) ? @__produced || __time(Time.at(0)) : __time(0)
        @__signature = OCSP.__sign(self.__body, key, digest)
        @__certificates = [*@__certificates, *chain] if chain
        self
      end

      def __body
        ASN1.__sequence(@__version && ASN1.__explicit(0, @__version), @__responder, @__produced,
                        ASN1.__sequence(*@__answers), OCSP.__list(1, @__extensions))
      end

      def __responder(certificate, is_by_key)
        return ASN1.__explicit(1, certificate.subject.to_der) unless is_by_key

        ASN1.__explicit(2, ASN1::OctetString.new(Digest.new("SHA1").digest(certificate.__key_bits)).to_der)
      end

      # An Integer counts seconds from now.
      def __time(time) = ASN1::GeneralizedTime.new(Integer === time ? Time.now + time : Integer(time)).to_der

      def __verdict(status, reason, time)
        raise OCSPError, "" unless status.between?(V_CERTSTATUS_GOOD, V_CERTSTATUS_UNKNOWN)
        return ASN1.__element(status, :CONTEXT_SPECIFIC, false, "") unless status == V_CERTSTATUS_REVOKED

        reason = __to_long(reason)
        reason = (ASN1.__explicit(0, ASN1::Enumerated.new(reason).to_der) unless reason == REVOKED_STATUS_NOSTATUS)
        ASN1.__explicit(status, __time(time), reason)
      end
    end

    class SingleResponse
      def initialize(source)
        @__members = OCSP.__members(:SINGLERESP, source)
      end

      def certid = CertificateId.new(self.__members[0])
      def cert_status = self.__members[1].getbyte(0) & 31
      def this_update = ASN1.decode(self.__members[2]).value
      def next_update = __optional(0)&.then { ASN1.decode(it).value }
      def extensions = __optional(1)&.then { |list| ASN1.__split(list).map { X509::Extension.new(it) } } || []
      def revocation_time = self.__revocation[0].value
      def revocation_reason = self.__revocation[1]&.then { it.value[0].value.to_i } || REVOKED_STATUS_NOSTATUS
      def to_der = ASN1.__sequence(*@__members || OCSP.__incomplete)

      def check_validity(leeway = nil, greatest_age = nil)
        leeway = __to_long(leeway || 0)
        greatest_age = __to_long(greatest_age || -1)
        now = Time.now.floor
        return false if this_update > now + leeway || (greatest_age >= 0 && this_update <= now - greatest_age)

        next_update.nil? || (next_update > now - leeway && next_update >= this_update)
      end

      def __members = @__members || raise(OCSPError, "OCSP_single_get0_status")
      def __optional(tag) = self.__members.drop(3).find { it.getbyte(0) == 0xa0 + tag }&.then { ASN1.__content(it) }

      def __revocation
        raise OCSPError, "certificate is not revoked" unless cert_status == V_CERTSTATUS_REVOKED

        ASN1.decode(self.__members[1]).value
      end
    end
  end
end
