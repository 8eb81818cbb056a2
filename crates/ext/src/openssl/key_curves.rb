module OpenSSL
  module PKey
    class EC
      EXPLICIT_CURVE = 0
      NAMED_CURVE = 1

      __parts(private_key: "priv")
      __immutable(:generate_key, :generate_key!, :group=, :private_key=, :public_key=)

      def self.generate(curve)
        allocate.__become(OpenSSL::PKey.generate_key(new(Group.new(curve))))
      rescue Group::Error
        raise PKeyError, "invalid curve name"
      end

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

        def initialize(*arguments)
          case arguments
          in [Group => original] then __copy(original)
          in [source] then __read(Symbol === source ? source.name : OpenSSL.__content(source))
          in [:GFp | :GF2m => field, _, _, _] then __make(field == :GF2m, *arguments.drop(1).map { BN.__integer(it) })
          in [_, _, _, _] then raise ArgumentError, "unknown symbol, must be :GFp or :GF2m"
          else raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1 or 4)"
          end
          @asn1_flag ||= curve_name ? NAMED_CURVE : EXPLICIT_CURVE
          @point_conversion_form ||= :uncompressed
        end

        def curve_name = (ASN1.decode(@__named).sn if @__named)
        def degree = EC.__degree(self.__curve)
        def generator = (Point.new(self, self.__fields[3].value) if @__explicit)
        def order = self.__fields[4].value
        def cofactor = self.__fields[5]&.value
        def seed = @__explicit ? self.__fields[2].value[2]&.value : @__seed&.dup
        def to_der = ((@__named if asn1_flag == NAMED_CURVE) || self.__explicit).dup
        def to_pem = OpenSSL.__to_pem("EC PARAMETERS", to_der)
        def to_text = EC.__describe_curve(to_der)[1]
        def eql?(other) = Group === other && self.__identity == other.__identity
        alias == eql?

        def set_generator(generator, order, cofactor)
          octets = X509.__expect(generator, Point).to_octet_string(:uncompressed)
          explicit = EC.__with_generator(self.__curve, octets, BN.__integer(order), BN.__integer(cofactor))
          kept_seed = seed
          @__named = nil unless explicit == @__explicit
          @__explicit = explicit
          self.seed = kept_seed if kept_seed
          self
        end

        def seed=(bytes)
          @__seed = String.__convert(bytes).b
          return unless @__explicit

          fields = self.__fields
          fields[2].value[2..] = @__seed.empty? ? [] : [ASN1::BitString.new(@__seed)]
          @__explicit = ASN1::Sequence.new(fields).to_der
        end

        def asn1_flag=(flag)
          @asn1_flag = __to_long(flag)
        end

        def point_conversion_form=(form)
          @point_conversion_form = Point.__form_number(form) && form
        end

        def __state = [@__named, @__explicit, @__coefficients, @__seed, @asn1_flag, @point_conversion_form]
        def __curve = @__named || @__explicit || @__coefficients || raise(Error, "EC_GROUP is not initialized")
        def __explicit = self.__curve && (@__explicit or raise Error, "undefined generator")
        def __fields = ASN1.decode(self.__explicit).value

        # All but the seed.
        def __identity = @__explicit ? self.__fields.tap { it[2].value.slice!(2) }.map(&:to_der) : self.__curve

        def __copy(original)
          @__named, @__explicit, @__coefficients, @__seed, @asn1_flag, @point_conversion_form = original.__state
        end

        def __make(*coefficients)
          EC.__degree(coefficients)
          @__coefficients = coefficients
        end

        def __identifier_of(name)
          number, = (OpenSSL.__identifier(name) unless name.include?("\0"))
          number ? ASN1::ObjectId.new(number).to_der : raise(Error, "unknown curve name (#{name})")
        end

        def __read(text)
          der = EC.__accept_curve(text) || __identifier_of(text)
          @__explicit, = EC.__describe_curve(der)
          @__named = der if der.getbyte(0) == ASN1::OBJECT
        end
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
          @__octets = EC.__convert_point(group.__curve, BN === octets ? octets.to_s(2).ljust(1, "\0") : octets, 4)
        end

        def to_octet_string(form) = EC.__convert_point(group.__curve, @__octets, Point.__form_number(form))
        def infinity? = @__octets == "\0"
        def eql?(other) = Point === other && @__octets == other.to_octet_string(:uncompressed)
        alias == eql?

        # Octets that are off the curve are refused when a point is made.
        def on_curve? = !to_octet_string(:compressed).empty?

        # Only the affine coordinates are kept, so a point is always in that form.
        def make_affine!
          __warn_caller("OpenSSL::PKey::EC::Point#make_affine! is deprecated")
          self
        end

        def add(other)
          X509.__expect(other, Point)
          Point.new(group, EC.__add_points(group.__curve, @__octets, other.to_octet_string(:uncompressed)))
        end

        def mul(factor, of_generator = nil)
          raise NotImplementedError, "OpenSSL::PKey::EC::Point#mul with an array is not supported" if Array === factor

          factor = BN.__integer(factor)
          order = group.order.to_i * (group.cofactor || 1).to_i
          factors = [factor, of_generator].map { it && (BN.__integer(it) % order) }
          Point.new(group, EC.__multiply_point(group.__curve, @__octets, *factors))
        end

        def invert!
          @__octets = EC.__invert_point(group.__curve, @__octets)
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
