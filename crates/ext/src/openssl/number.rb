module OpenSSL
  # An Integer that can change. Division rounds towards zero, and shifts and bits go by the magnitude.
  class BN
    CONSTTIME = 4

    class << self
      def generate_prime(bits, safe = true, add = nil, rem = nil)
        new(OpenSSL.__new_prime(bits, safe, add && __integer(add), rem && __integer(rem)))
      end

      # `top` is how many of the highest bits are set, less one.
      def rand(bits, top = 0, odd = false)
        raise BNError, "bits too small" if bits < top + 1 || (odd && bits < 1)

        number = Random.random_bytes((bits + 7) / 8).unpack1("H*").to_i(16) & ((1 << bits) - 1)
        new(number | (((1 << (top + 1)) - 1) << (bits - top - 1)) | (odd ? 1 : 0))
      end
      alias pseudo_rand rand

      def rand_range(limit)
        raise BNError, "invalid range" if (limit = __integer(limit)) <= 0

        number = rand(limit.bit_length, -1) until number && number.to_i < limit
        number
      end
      alias pseudo_rand_range rand_range

      def __integer(value)
        BN === value || Integer === value ? value.to_i : raise(TypeError, "Cannot convert into OpenSSL::BN")
      end
    end

    def initialize(value, base = 10)
      raise ArgumentError, "invalid argument" if value.nil?

      @__value = BN === value || Integer === value ? value.to_i : __parse(String.__convert(value).b, base)
    end

    def to_i = @__value || raise("BN wasn't initialized!")
    alias to_int to_i

    def to_s(base = 10)
      case base
      when 10 then to_i.to_s.b
      when 16 then zero? ? "0".b : "#{"-" if negative?}#{to_s(2).unpack1("H*").upcase}".b
      when 2 then zero? ? "".b : [to_i.abs.to_s(16).rjust(2 * num_bytes, "0")].pack("H*")
      when 0
        bytes = !zero? && num_bits % 8 == 0 ? "\0".b + to_s(2) : to_s(2)
        bytes.setbyte(0, bytes.getbyte(0) | 0x80) if negative?
        [bytes.bytesize, bytes].pack("Na*")
      else raise ArgumentError, "invalid radix: #{base}"
      end
    end

    def to_bn = self
    def num_bits = to_i.abs.bit_length
    def num_bytes = (num_bits + 7) / 8
    def zero? = to_i == 0
    def one? = to_i == 1
    def odd? = to_i.odd?
    def negative? = to_i < 0
    def prime?(_checks = nil) = to_i > 1 && OpenSSL.__prime?(to_i)
    def prime_fasttest?(_checks = nil, _trial_division = nil) = prime?
    def hash = to_i.hash
    def eql?(other) = BN === other && to_i == other.to_i
    def ==(other) = (BN === other || Integer === other) && to_i == other.to_i
    alias === ==
    def cmp(other) = to_i <=> BN.__integer(other)
    alias <=> cmp
    def ucmp(other) = to_i.abs <=> BN.__integer(other).abs

    def coerce(other)
      case other
      when String then [other, to_s]
      when Integer then [other, to_i]
      else raise TypeError, "Don't know how to coerce"
      end
    end

    def +@ = __new(to_i)
    def -@ = __new(-to_i)
    def abs = __new(to_i.abs)
    def sqr = __new(to_i * to_i)
    def +(other) = __new(to_i + BN.__integer(other))
    def -(other) = __new(to_i - BN.__integer(other))
    def *(other) = __new(to_i * BN.__integer(other))
    def **(other) = __new(to_i**BN.__integer(other).abs)
    def %(other) = __new(to_i.remainder(__divisor(other)))
    def /(other) = (self % other).then { |rest| [__new((to_i - rest.to_i) / other.to_i), rest] }
    def gcd(other) = __new(to_i.gcd(BN.__integer(other)))
    def <<(count) = __new(to_i << __count(count))
    def >>(count) = __new((to_i.abs >> __count(count)) * (to_i <=> 0))

    def mod_add(other, modulus) = __new((to_i + BN.__integer(other)) % __divisor(modulus).abs)
    def mod_sub(other, modulus) = __new((to_i - BN.__integer(other)) % __divisor(modulus).abs)
    def mod_mul(other, modulus) = __new(to_i * BN.__integer(other) % __divisor(modulus).abs)
    def mod_sqr(modulus) = mod_mul(self, modulus)
    def mod_inverse(modulus) = __new(OpenSSL.__modular_inverse(to_i % __divisor(modulus).abs, modulus.to_i))
    def mod_sqrt(modulus) = __new(OpenSSL.__modular_root(to_i % __divisor(modulus).abs, modulus.to_i))

    def mod_exp(exponent, modulus)
      is_secret = [self, exponent, modulus].grep(BN).any? { it.get_flags(CONSTTIME) != 0 }
      __new(OpenSSL.__modular_power(to_i % __divisor(modulus).abs, BN.__integer(exponent), modulus.to_i, is_secret))
    end

    def bit_set?(bit) = to_i.abs[bit] == 1
    def set_bit!(bit) = __set_magnitude(to_i.abs | (1 << __count(bit)))
    def clear_bit!(bit) = __set_magnitude(to_i.abs & ~(1 << __count(bit)))
    def mask_bits!(count) = __set_magnitude(to_i.abs & ((1 << __count(count)) - 1))
    def lshift!(count) = copy(self << count)
    def rshift!(count) = copy(self >> count)
    def get_flags(mask) = (@__flags || 0) & mask

    def set_flags(flags)
      @__flags = (@__flags || 0) | flags
      nil
    end

    def copy(other)
      @__value = BN.__integer(other)
      self
    end

    def __new(value) = self.class.allocate.copy(value)
    def __set_magnitude(magnitude) = copy(negative? ? -magnitude : magnitude)
    def __divisor(value) = BN.__integer(value).nonzero? || raise(BNError, "div by zero")
    def __count(count) = __to_long(count) < 0 ? raise(BNError, "invalid shift") : __to_long(count)

    def __parse(text, base)
      case base
      when 10, 16 then (text[base == 10 ? /\A-?\d+/ : /\A-?\h+/] or raise BNError).to_i(base)
      when 2 then text.unpack1("H*").to_i(16)
      when 0
        size, bytes = text.unpack("Na*")
        raise BNError, "encoding error" unless size == bytes.bytesize

        number = __parse(bytes, 2)
        number[(8 * size) - 1] == 1 ? (1 << ((8 * size) - 1)) - number : number
      else raise ArgumentError, "invalid radix: #{base}"
      end
    end
  end
end
