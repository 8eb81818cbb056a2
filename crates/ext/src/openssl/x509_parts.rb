# What certificates, requests and revocation lists are made of.
module OpenSSL
  module X509
    %w[Attribute CRL Certificate Extension Name Request Revoked Store].each do |name|
      const_set("#{name}Error", Class.new(OpenSSLError))
    end

    def self.__identifier(name, error, what)
      ASN1::ObjectId.new((OpenSSL.__identifier(name) or raise error, what)[0]).to_der
    end

    # What a TypeError calls a class, where that is not its path with slashes.
    TYPE_NAMES = {
      "X509::Certificate": "X509", "X509::Name": "X509/NAME", "X509::Store": "X509/STORE",
      "X509::Extension": "X509/EXTENSION", "X509::Attribute": "X509/ATTRIBUTE", "X509::Request": "X509/REQ",
      "X509::Revoked": "X509/REV", "PKey::PKey": "EVP_PKEY", "PKey::EC::Point": "EC_POINT",
      "SSL::SSLContext": "SSL/CTX", "PKCS7::SignerInfo": "PKCS7/SIGNER_INFO",
      "PKCS7::RecipientInfo": "PKCS7/RECIP_INFO", "OCSP::CertificateId": "OCSP/CERTID",
      "OCSP::BasicResponse": "OCSP/BASICRESP", "OCSP::Request": "OCSP/REQUEST"
    }.to_h { |path, name| ["OpenSSL::#{path}", "OpenSSL/#{name}".freeze] }.freeze
    private_constant :TYPE_NAMES

    def self.__expect(object, kind)
      return object if kind === object

      given = [nil, true, false].include?(object) ? object.inspect : object.class
      raise TypeError, "wrong argument type #{given} (expected #{TYPE_NAMES[kind.name] || kind.name.gsub("::", "/")})"
    end

    def self.__expect_private(key)
      raise ArgumentError, "private key is needed" if key.respond_to?(:private?) && !key.private?

      __expect(key, PKey::PKey)
    end

    # The DER of an argument.
    def self.__certificate(certificate) = __expect(certificate, Certificate).to_der

    def self.__certificates(list)
      __expect(list, Array).map do |certificate|
        Certificate === certificate ? certificate.to_der : raise(OpenSSLError, "object in array not of class ##type##")
      end
    end

    # An algorithm and bits that stand in for those of a signature or a key.
    def self.__blank_signature = [ASN1.__sequence(ASN1::ObjectId.new("0.0").to_der), ASN1::BitString.new("").to_der]

    def self.__members(part, source) = ASN1.__split(__accept_part(part, OpenSSL.__content(source)))

    class Name
      include Comparable

      COMPAT = 0
      RFC2253 = 0x1110317
      ONELINE = 0x82031f
      MULTILINE = 0x2a40006
      DEFAULT_OBJECT_TYPE = ASN1::UTF8STRING
      OBJECT_TYPE_TEMPLATE = Hash.new(DEFAULT_OBJECT_TYPE).update(
        %w[C countryName serialNumber dnQualifier].to_h { [it, ASN1::PRINTABLESTRING] },
        %w[DC domainComponent emailAddress].to_h { [it, ASN1::IA5STRING] }
      ).freeze

      # It keeps the DER of each entry, in groups: one for each relative name.
      def initialize(source = [], template = nil)
        entries = Array.try_convert(source)
        @__groups = entries ? [] : X509.__members(:name, source).map { ASN1.__split(it) }
        entries&.each do |entry|
          oid, value, type = X509.__expect(entry, Array)
          add_entry(oid, value, type || (template || OBJECT_TYPE_TEMPLATE)[oid])
        end
      end

      def initialize_copy(_original)
        @__groups = @__groups.map(&:dup)
      end

      def add_entry(oid, value, type = nil, loc: -1, set: 0)
        text = ASN1.__element(type || OBJECT_TYPE_TEMPLATE[oid], :UNIVERSAL, false, String.__convert(value))
        problem = "X509_NAME_add_entry_by_txt: invalid field name (name=#{oid})"
        entry = ASN1.__sequence(X509.__identifier(oid, NameError, problem), text)
        owners = @__groups.each_with_index.flat_map { |group, index| [index] * group.size }
        loc = owners.size unless loc.between?(0, owners.size)
        joined = set < 0 ? loc > 0 && owners[loc - 1] : set > 0 && owners[loc]
        joined ? @__groups[joined] << entry : @__groups.insert(owners[loc] || @__groups.size, [entry])
        self
      end

      def to_a
        @__groups.flatten.map do |entry|
          oid, text = ASN1.__split(entry)
          [ASN1.decode(oid).value, ASN1.__content(text), text.getbyte(0) & 31]
        end
      end

      def to_der = ASN1.__sequence(*@__groups.map { ASN1.__set(*it) })
      def to_s(format = nil) = X509.__print_name(to_der, format)
      def to_utf8 = to_s(RFC2253 & ~4).force_encoding(Encoding::UTF_8)
      def inspect = "#<#{self.class} #{to_utf8}>"
      def cmp(other) = (X509.__compare_names(to_der, other.to_der) if Name === other)
      alias <=> cmp
      def eql?(other) = cmp(other) == 0
      def hash = X509.__hash_name(to_der, false)
      def hash_old = X509.__hash_name(to_der, true)
    end

    class Extension
      def initialize(oid = nil, value = nil, critical = false)
        if value
          self.oid, self.value, self.critical = oid, value, critical
        elsif oid
          @__oid, *flag, data = X509.__members(:extension, oid)
          @__critical = flag.any? && ASN1.decode(flag[0]).value
          @__value = ASN1.__content(data)
        end
      end

      def oid = @__oid ? ASN1.decode(@__oid).value : +"NULL"
      def value = X509.__print_extension(to_der)
      def value_der = (@__value || "").b
      def critical? = !!@__critical

      def oid=(name)
        @__oid = X509.__identifier(name, ExtensionError, "OBJ_txt2obj")
      end

      def value=(data)
        @__value = OpenSSL.__der(data).b
      end

      def critical=(is_critical)
        @__critical = is_critical
      end

      def to_der
        raise ExtensionError, "illegal zero content" unless @__oid

        ASN1.__sequence(@__oid, (ASN1::Boolean.new(true).to_der if critical?), ASN1::OctetString.new(value_der).to_der)
      end
    end

    class ExtensionFactory
      attr_accessor :config

      def initialize(issuer = nil, subject = nil, request = nil, crl = nil)
        self.issuer_certificate = issuer if issuer
        self.subject_certificate = subject if subject
        self.subject_request = request if request
        self.crl = crl if crl
      end

      { issuer_certificate: :Certificate, subject_certificate: :Certificate, subject_request: :Request,
        crl: :CRL }.each do |name, kind|
        attr_reader name

        define_method(:"#{name}=") do |value|
          instance_variable_set(:"@#{name}", X509.__expect(value, X509.const_get(kind)))
        end
      end

      def create_ext(oid, value, critical = false)
        sources = [issuer_certificate, subject_certificate, subject_request, crl].map { it&.__draft }
        name = OpenSSL.__identifier(oid)&.at(1) || oid
        Extension.new(X509.__make_extension(name, critical ? "critical,#{value}" : value, sources, config))
      end
    end

    class Attribute
      def initialize(oid = nil, value = nil)
        if value
          self.oid, self.value = oid, value
        elsif oid
          @__oid, @__value = X509.__members(:attribute, oid)
        end
      end

      def oid = @__oid ? ASN1.decode(@__oid).value : +"NULL"
      def value = @__value && ASN1.decode(@__value)
      def to_der = ASN1.__sequence(@__oid || raise(AttributeError, "illegal zero content"), @__value || ASN1.__set)

      def oid=(name)
        @__oid = X509.__identifier(name, AttributeError, "OBJ_txt2obj")
      end

      def value=(values)
        der = X509.__expect(values, ASN1::ASN1Data).to_der
        raise AttributeError, "attribute value must be ASN1::Set" unless der.getbyte(0) == 0x20 | ASN1::SET

        @__value = der
      end
    end

    class Revoked
      def serial = BN.new(@__serial || 0)
      def time = @__time && ASN1.decode(@__time).value
      def extensions = self.__extensions.map { Extension.new(it) }
      def add_extension(extension) = extension.tap { self.extensions += [extension] }

      def serial=(number)
        @__serial = BN.__integer(number)
      end

      def time=(time)
        @__time = ASN1.__time(time)
      end

      def extensions=(list)
        @__extensions = list.map { X509.__expect(it, Extension).to_der }
      end

      def to_der
        raise RevokedError, "illegal zero content" unless @__time

        list = ASN1.__sequence(*self.__extensions) if self.__extensions.any?
        ASN1.__sequence(ASN1::Integer.new(serial).to_der, @__time, list)
      end

      def __extensions = @__extensions || []

      def __load(der)
        number, @__time, list = ASN1.__split(der)
        @__serial = ASN1.decode(number).value.to_i
        @__extensions = list && ASN1.__split(list)
        self
      end
    end
  end
end
