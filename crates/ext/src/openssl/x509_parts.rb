# What certificates, requests and revocation lists are made of.
module OpenSSL
  module X509
    %w[Attribute CRL Certificate Extension Name Request Revoked Store].each do |name|
      const_set("#{name}Error", Class.new(OpenSSLError))
    end

    def self.__identifier(name, error, what)
      ASN1::ObjectId.new((OpenSSL.__identifier(name) or raise error, what)[0]).to_der
    end

    def self.__expect(object, kind)
      kind === object ? object : raise(TypeError, "wrong argument type #{object.class} (expected #{kind})")
    end

    # The members of a sequence. DER that is not one raises `error`.
    def self.__members(der, error)
      der.getbyte(0) == 0x30 ? ASN1.__split(der) : raise(error, "wrong tag")
    rescue ASN1::ASN1Error => e
      raise error, e.message
    end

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
        @__groups = entries ? [] : X509.__members(OpenSSL.__content(source), NameError).map { ASN1.__split(it) }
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
          @__oid, *flag, data = X509.__members(OpenSSL.__content(oid), ExtensionError)
          raise ExtensionError, "field missing" unless data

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
      attr_accessor :issuer_certificate, :subject_certificate, :subject_request, :crl, :config

      def initialize(issuer = nil, subject = nil, request = nil, crl = nil)
        @issuer_certificate = issuer
        @subject_certificate = subject
        @subject_request = request
        @crl = crl
      end

      def create_ext(oid, value, critical = false)
        raise NotImplementedError, "extensions cannot refer to a configuration" if config

        sources = [issuer_certificate, subject_certificate, subject_request, crl].map { it&.__draft }
        name = OpenSSL.__identifier(oid)&.at(1) || oid
        Extension.new(X509.__make_extension(name, critical ? "critical,#{value}" : value, sources))
      end
    end

    class Attribute
      def initialize(oid = nil, value = nil)
        if value
          self.oid, self.value = oid, value
        elsif oid
          @__oid, @__value = X509.__members(OpenSSL.__content(oid), AttributeError)
        end
      end

      def oid = @__oid ? ASN1.decode(@__oid).value : +"NULL"
      def value = @__value && ASN1.decode(@__value)
      def to_der = ASN1.__sequence(@__oid || raise(AttributeError, "illegal zero content"), @__value || ASN1.__set)

      def oid=(name)
        @__oid = X509.__identifier(name, AttributeError, "OBJ_txt2obj")
      end

      def value=(values)
        unless X509.__expect(values, ASN1::ASN1Data).tag == ASN1::SET
          raise AttributeError, "attribute value must be ASN1::Set"
        end

        @__value = values.to_der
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
