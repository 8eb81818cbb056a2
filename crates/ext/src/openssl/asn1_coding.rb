# BER and DER.
module OpenSSL
  module ASN1
    module_function

    def decode(der)
      der = OpenSSL.__der(der).b
      value, used = ASN1.__decode(der, 0, der.bytesize, 0)
      return value if used == der.bytesize

      raise ASN1Error, "Type mismatch. Total bytes read: #{used} Bytes available: #{der.bytesize} Offset: #{used}"
    end

    def decode_all(der) = ASN1.__decode_each(OpenSSL.__der(der).b)

    def traverse(der, &)
      ASN1.__decode_each(OpenSSL.__der(der).b, &)
      nil
    end

    class << self
      def __tag_classes = %i[UNIVERSAL APPLICATION CONTEXT_SPECIFIC PRIVATE]

      def __element(tag, tag_class, is_constructed, content, is_indefinite = false)
        index = self.__tag_classes.index(tag_class || :UNIVERSAL) or raise ASN1Error, "invalid tag class: #{tag_class}"
        first = index << 6
        first |= 0x20 if is_constructed
        head = tag < 31 ? [first | tag].pack("C") : [first | 31, tag].pack("Cw")
        return head << 0x80 << content.b << 0 << 0 if is_indefinite

        size = content.bytesize.digits(256).reverse
        head << (0x80 | size.size) if content.bytesize > 0x7f
        head << size.pack("C*") << content.b
      end

      def __sequence(*parts) = __element(SEQUENCE, :UNIVERSAL, true, parts.join)
      def __set(*parts) = __element(SET, :UNIVERSAL, true, parts.sort.join)
      def __explicit(tag, *parts) = __element(tag, :CONTEXT_SPECIFIC, true, parts.join)
      def __algorithm(name) = __sequence(ObjectId.new(name).to_der, Null.new(nil).to_der)

      # Takes an optional field with an explicit tag from the start of the parts, and gives what is inside it.
      def __take_tagged(parts, tag) = (__content(parts.shift) if parts[0]&.getbyte(0) == 0xa0 + tag)

      # The tag, its class, whether it is constructed, where the content starts, and its length if that is definite.
      def __header(der, at, limit)
        OpenSSL.__header(der, at, limit).tap { it[1] = self.__tag_classes[it[1]] }
      end

      def __content(der)
        __header(der, 0, der.bytesize).then { |*, start, size| der.byteslice(start, size || der.bytesize) }
      end

      # The DER of each member of a constructed value, exactly as it is there.
      def __split(der)
        rest = __content(der)
        members = []
        until rest.empty?
          *, start, size = __header(rest, 0, rest.bytesize)
          members << rest.slice!(0, start + (size or raise ASN1Error, "indefinite length in DER"))
        end
        members
      end

      def __decode_each(der, &)
        values = []
        at = 0
        values[values.size], at = __decode(der, at, der.bytesize, 0, &) while at < der.bytesize
        values
      end

      # A value, and where it ends.
      def __decode(der, offset, limit, depth, &visit)
        raise ASN1Error, "nesting depth #{depth} exceeds limit" if depth > 200

        tag, tag_class, is_constructed, at, size = __header(der, offset, limit)
        visit&.call([depth, offset, at - offset, size || 0, is_constructed, tag_class, tag])
        return [__primitive(tag, tag_class, der.byteslice(at, size)), at + size] unless is_constructed

        members = []
        limit = at + size if size
        until size ? at == limit : EndOfContent === members.last
          raise ASN1Error, "EOC missing in indefinite length value" if at == limit

          members[members.size], at = __decode(der, at, limit, depth + 1, &visit)
        end
        members.pop unless size
        [__constructed(tag, tag_class, members).tap { it.indefinite_length = size.nil? }, at]
      end

      def __constructed(tag, tag_class, members)
        return ASN1Data.new(members, tag, tag_class) unless tag_class == :UNIVERSAL

        if [SEQUENCE, SET].include?(tag)
          self.__classes[tag].new(members)
        else
          Constructive.new(members, tag, nil, tag_class)
        end
      end

      def __primitive(tag, tag_class, content)
        kind = self.__classes[tag] if tag_class == :UNIVERSAL
        return ASN1Data.new(content, tag, tag_class) unless kind
        return content.empty? ? kind.new : raise(ASN1Error, "EOC not properly encoded") if tag == EOC
        return kind.new(__decode_value(tag, content)) unless tag == BIT_STRING
        raise ASN1Error, "invalid bit string bits left" unless content.getbyte(0)&.between?(0, 7)

        kind.new(content.byteslice(1..)).tap { it.unused_bits = content.getbyte(0) }
      end

      def __decode_value(tag, content)
        case tag
        when BOOLEAN then content.bytesize == 1 ? content != "\0" : raise(ASN1Error, "invalid length for boolean")
        when NULL then content.empty? ? nil : raise(ASN1Error, "null is wrong length")
        when INTEGER, ENUMERATED
          raise ASN1Error, "illegal zero content" if content.empty?

          BN.new(content.unpack1("H*").to_i(16) - (content.getbyte(0) > 0x7f ? 1 << (8 * content.bytesize) : 0))
        when OBJECT then __decode_identifier(content)
        when UTCTIME, GENERALIZEDTIME then __decode_time(tag, content)
        else content
        end
      end

      def __decode_identifier(content)
        raise ASN1Error, "invalid object encoding" if content.empty? || content.getbyte(-1) > 0x7f

        first, *rest = content.unpack("w*")
        dotted = [*(first < 80 ? first.divmod(40) : [2, first - 80]), *rest].join(".")
        OpenSSL.__identifier(dotted)&.at(1) || dotted
      end

      def __decode_time(tag, content)
        digits = content.match(tag == UTCTIME ? /\A(\d\d)(\d{8}|\d{10})Z\z/n : /\A(\d{4})(\d{8}|\d{10})(?:\.\d+)?Z\z/n)
        raise ASN1Error, "bad #{UNIVERSAL_TAG_NAME[tag]} format: #{content.inspect}" unless digits

        year = digits[1].to_i
        Time.utc(tag == UTCTIME ? 1950 + ((year + 50) % 100) : year, *digits[2].scan(/../).map(&:to_i))
      end

      def __encode_value(tag, data)
        value = data.value
        case tag
        when BOOLEAN then value.nil? ? raise(TypeError, "Can't convert nil into Boolean") : [value ? 0xff : 0].pack("C")
        when NULL then value.nil? ? "" : raise(ASN1Error, "nil expected")
        when INTEGER, ENUMERATED
          size = (BN.__integer(value).bit_length / 8) + 1
          [(value.to_i % (1 << (8 * size))).to_s(16).rjust(2 * size, "0")].pack("H*")
        when BIT_STRING
          unless data.unused_bits.between?(0, 7)
            raise ASN1Error, "unused_bits for a bitstring value must be in the range 0 to 7"
          end

          [data.unused_bits, String.__convert(value)].pack("Ca*")
        when OBJECT
          data.oid.split(".").map(&:to_i).then { |first, second, *rest| [(40 * first) + second, *rest].pack("w*") }
        when UTCTIME, GENERALIZEDTIME
          time = Time.at(value.to_i, in: "UTC")
          raise ASN1Error, "illegal time value" unless time.year.between?(*(tag == UTCTIME ? [1950, 2049] : [0, 9999]))

          time.strftime(tag == UTCTIME ? "%y%m%d%H%M%SZ" : "%Y%m%d%H%M%SZ")
        else String.__convert(value)
        end
      end

      # As certificates write it.
      def __time(time)
        (Time.at(time.to_i, in: "UTC").year.between?(1950, 2049) ? UTCTime : GeneralizedTime).new(time).to_der
      end
    end
  end
end
