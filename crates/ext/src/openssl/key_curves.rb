module OpenSSL
  module PKey
    class EC
      EXPLICIT_CURVE = 0
      NAMED_CURVE = 1

      __parts(private_key: "priv")
      __immutable(:generate_key, :generate_key!, :group=, :private_key=, :public_key=)

      def self.generate(curve) = allocate.__become(OpenSSL::PKey.generate_key(new(Group.new(curve))))

      def initialize(source = nil, password = nil, &)
        case source
        when EC then __become(source)
        when String then __become(OpenSSL::PKey.__read(source, password, "EC", &) || EC.new(Group.new(source)))
        else __load("EC", source, password, &)
        end
      rescue Group::Error
        raise PKeyError, "invalid curve name"
      end

      def group = Group.new(__encode(:parameters, "DER", "type-specific", nil, nil))
      def public_key = self.__public_point&.then { Point.new(group, it) }
      def public? = !self.__public_point.nil?
      def private? = !private_key.nil?
      alias public_key? public?
      alias private_key? private?

      def check_key = __check(private? ? :private : :public)
      def to_der = __to_der()
      def export(cipher = nil, password = nil, &) = __to_pem(cipher, password, &)
      alias to_pem export

      class Group
        class Error < OpenSSLError; end

        attr_reader :asn1_flag, :point_conversion_form

        def initialize(source, *coefficients)
          raise NotImplementedError, "a curve cannot be made from its coefficients" unless coefficients.empty?

          text = Symbol === source ? source.name : OpenSSL.__content(source)
          identifier = OpenSSL.__identifier(text) if text.match?(/\A[\w.-]+\z/n)
          named = identifier && ASN1::ObjectId.new(identifier[0]).to_der
          @__der = named || OpenSSL.__from_pem(text, "PARAMETERS")[0] || text
          @__degree, @__explicit, @__text = EC.__describe_curve(@__der)
          @asn1_flag = curve_name ? NAMED_CURVE : EXPLICIT_CURVE
          @point_conversion_form = :uncompressed
        end

        def curve_name = (ASN1.decode(@__der).sn if @__der.getbyte(0) == ASN1::OBJECT)
        def degree = @__degree
        def generator = Point.new(self, self.__fields[3].value)
        def order = self.__fields[4].value
        def cofactor = self.__fields[5]&.value
        def seed = self.__fields[2].value[2]&.value
        def to_der = (asn1_flag == NAMED_CURVE ? @__der : @__explicit).dup
        def to_pem = OpenSSL.__to_pem("EC PARAMETERS", to_der)
        def to_text = @__text.dup
        def eql?(other) = Group === other && @__explicit == other.__explicit
        alias == eql?

        def asn1_flag=(flag)
          @asn1_flag = __to_long(flag)
        end

        def point_conversion_form=(form)
          @point_conversion_form = Point.__form_number(form) && form
        end

        def __explicit = @__explicit
        def __fields = ASN1.decode(@__explicit).value
      end

      class Point
        class Error < OpenSSLError; end

        attr_reader :group

        def self.__form_number(form)
          { compressed: 2, uncompressed: 4, hybrid: 6 }.fetch(form) do
            expected = "expected :compressed, :uncompressed, or :hybrid"
            raise ArgumentError, "unsupported point conversion form #{form.inspect} (#{expected})"
          end
        end

        # The point at infinity is one zero.
        def initialize(group, octets = "\0")
          group, octets = group.group, group.to_octet_string(:uncompressed) if Point === group
          raise TypeError, "wrong argument type #{group.class} (expected OpenSSL/ec_group)" unless Group === group

          @group = group
          @__octets = EC.__convert_point(group.to_der, BN === octets ? octets.to_s(2).ljust(1, "\0") : octets, 4)
        end

        def to_octet_string(form) = EC.__convert_point(group.to_der, @__octets, Point.__form_number(form))
        def infinity? = @__octets == "\0"
        def eql?(other) = Point === other && @__octets == other.to_octet_string(:uncompressed)
        alias == eql?

        # Octets that are off the curve are refused when a point is made.
        def on_curve? = !to_octet_string(:compressed).empty?

        def add(other)
          Point.new(group, EC.__add_points(group.to_der, @__octets, other.to_octet_string(:uncompressed)))
        end

        def mul(factor, of_generator = nil)
          order = group.order.to_i * (group.cofactor || 1).to_i
          factors = [factor, of_generator].map { it && (BN.__integer(it) % order) }
          Point.new(group, EC.__multiply_point(group.to_der, @__octets, *factors))
        end

        def invert!
          @__octets = EC.__invert_point(group.to_der, @__octets)
          self
        end

        def set_to_infinity!
          @__octets = "\0".b
          self
        end
      end
    end
  end
end
