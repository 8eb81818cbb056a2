# Integer's iterators, and the methods that follow from its operators.
class Integer
  def times
    return to_enum(:times) { self < 0 ? 0 : self } unless block_given?

    index = 0
    while index < self
      yield index
      index += 1
    end
    self
  end

  def upto(limit)
    return to_enum(:upto, limit) { __count_steps(limit.nil? ? self > limit : limit, 1, false) } unless block_given?

    value = self
    until value > limit
      yield value
      value += 1
    end
    self
  end

  def downto(limit)
    return to_enum(:downto, limit) { __count_steps(limit.nil? ? self < limit : limit, -1, false) } unless block_given?

    value = self
    until value < limit
      yield value
      value -= 1
    end
    self
  end

  def integer? = true
  def ord = self
  def numerator = self
  def denominator = 1
  def to_r = Rational.__new(self, 1)
  def rationalize(_tolerance = nil) = to_r

  def ceildiv(other) = -div(0 - other)

  def lcm(other)
    divisor = gcd(other)
    divisor == 0 ? 0 : (self / divisor * other).abs
  end

  def gcdlcm(other) = [gcd(other), lcm(other)]

  def allbits?(mask)
    mask = __to_integer(mask)
    self & mask == mask
  end

  def anybits?(mask) = self & __to_integer(mask) != 0
  def nobits?(mask) = self & __to_integer(mask) == 0

  def __bit_field(position, width)
    return 0 if position < 0 && width >= 0 && width <= -position

    shifted = self >> position
    width < 0 || (shifted >= 0 && width >= shifted.bit_length) ? shifted : shifted & ((1 << width) - 1)
  end

  def __bit_range(first, last, exclusive)
    first, last = [first, last].map { |bound| Float === bound ? bound.to_i : bound }
    return self >> first if last.nil? || (first && (first <=> last) == 1)

    width = last - (first || 0) + (exclusive ? 0 : 1)
    return __bits(first, width) if first
    return 0 if width < 0 || __bit_field(0, width) == 0

    raise ArgumentError, "The beginless range for Integer#[] results in infinity"
  end
end
