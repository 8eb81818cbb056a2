# ASN.1 values. `asn1_coding.rb` turns them into DER and back.
module OpenSSL
  module ASN1
    class ASN1Error < OpenSSLError; end

    UNIVERSAL_TAG_NAME = %w[
      EOC BOOLEAN INTEGER BIT_STRING OCTET_STRING NULL OBJECT OBJECT_DESCRIPTOR EXTERNAL REAL ENUMERATED EMBEDDED_PDV
      UTF8STRING RELATIVE_OID - - SEQUENCE SET NUMERICSTRING PRINTABLESTRING T61STRING VIDEOTEXSTRING IA5STRING UTCTIME
      GENERALIZEDTIME GRAPHICSTRING ISO64STRING GENERALSTRING UNIVERSALSTRING CHARACTER_STRING BMPSTRING
    ].map { it.freeze unless it == "-" }.each_with_index { |name, tag| const_set(name, tag) if name }.freeze

    class ASN1Data
      attr_accessor :value, :tag, :tag_class, :indefinite_length
      alias infinite_length indefinite_length
      alias infinite_length= indefinite_length=

      def initialize(value, tag, tag_class)
        raise ASN1Error, "invalid tag class" unless Symbol === tag_class

        @tag = tag
        @value = value
        @tag_class = tag_class
        @indefinite_length = false
      end

      def to_der
        return __wrap(true, __members()) if Array === value
        raise ASN1Error, "indefinite length form cannot be used with the primitive encoding" if indefinite_length

        __wrap(false, String.__convert(value))
      end

      def __members
        members = value.to_a
        if indefinite_length && members[0...-1].any?(EndOfContent)
          raise ASN1Error, "indefinite form value cannot contain EOC octets"
        end

        members.filter_map { OpenSSL.__der(it).b unless indefinite_length && EndOfContent === it }.join
      end

      def __wrap(is_constructed, content)
        raise ASN1Error, "tag number not specified" unless tag

        ASN1.__element(tag, tag_class, is_constructed, content, indefinite_length)
      end

      def __class_for(tag, tagging)
        raise ASN1Error, "must specify tag number" unless tag
        raise ASN1Error, "invalid tagging method" unless tagging.nil? || Symbol === tagging

        tagging ? :CONTEXT_SPECIFIC : :UNIVERSAL
      end

      def __usual_tag = self.class.ancestors.filter_map { ASN1.__classes.key(it) }.first

      def __wrap_tagged(is_constructed, content)
        return __wrap(is_constructed, content) unless tagging == :EXPLICIT

        inner = self.__usual_tag or raise ASN1Error, "explicit tagging of unknown tag"
        __wrap(true, ASN1.__element(inner, :UNIVERSAL, is_constructed, content, indefinite_length))
      end
    end

    class Primitive < ASN1Data
      attr_accessor :tagging

      undef_method :indefinite_length=, :infinite_length=

      def initialize(value, tag = self.__usual_tag, tagging = nil, tag_class = nil)
        usual_class = __class_for(tag, tagging)
        super(value, tag, tag_class || usual_class)
        @tagging = tagging
      end

      def to_der = __wrap_tagged(false, ASN1.__encode_value(self.__usual_tag, self))
    end

    class Constructive < ASN1Data
      include Enumerable

      attr_accessor :tagging

      def initialize(value, tag = self.__usual_tag, tagging = nil, tag_class = nil)
        usual_class = __class_for(tag, tagging)
        super(value, tag, tag_class || usual_class)
        @tagging = tagging
      end

      def to_der = __wrap_tagged(true, __members())
      def each(&) = value.each(&) && self
    end

    class EndOfContent < ASN1Data
      def initialize = super(+"", 0, :UNIVERSAL)
      def to_der = "\0\0".b
    end

    @__classes = {
      EOC => :EndOfContent, BOOLEAN => :Boolean, INTEGER => :Integer, BIT_STRING => :BitString,
      OCTET_STRING => :OctetString, NULL => :Null, OBJECT => :ObjectId, ENUMERATED => :Enumerated,
      UTF8STRING => :UTF8String, SEQUENCE => :Sequence, SET => :Set, NUMERICSTRING => :NumericString,
      PRINTABLESTRING => :PrintableString, T61STRING => :T61String, VIDEOTEXSTRING => :VideotexString,
      IA5STRING => :IA5String, UTCTIME => :UTCTime, GENERALIZEDTIME => :GeneralizedTime,
      GRAPHICSTRING => :GraphicString, ISO64STRING => :ISO64String, GENERALSTRING => :GeneralString,
      UNIVERSALSTRING => :UniversalString, BMPSTRING => :BMPString
    }.to_h do |tag, name|
      parent = [SEQUENCE, SET].include?(tag) ? Constructive : Primitive
      kind = tag == EOC ? EndOfContent : const_set(name, Class.new(parent))
      define_method(name) { |*arguments| kind.new(*arguments) }
      module_function name
      [tag, kind]
    end.freeze

    def self.__classes = @__classes

    class BitString
      attr_writer :unused_bits

      def unused_bits = @unused_bits || 0
    end

    class ObjectId
      def self.register(oid, short_name, long_name) = OpenSSL.__register_identifier(oid, short_name, long_name)

      def oid = (OpenSSL.__identifier(value) or raise ASN1Error, "invalid OBJECT ID")[0]
      def sn = OpenSSL.__identifier(value)&.at(1)
      def ln = OpenSSL.__identifier(value)&.at(2)
      alias short_name sn
      alias long_name ln

      def ==(other) = ObjectId === other && oid == other.oid
    end
  end
end
