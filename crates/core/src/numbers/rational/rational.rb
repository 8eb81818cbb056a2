# Rational: two Integers in lowest terms, the denominator positive.
class Rational
  def self.__reduce(numerator, denominator)
    raise ZeroDivisionError, "divided by 0" if denominator == 0

    divisor = numerator.gcd(denominator)
    divisor = -divisor if denominator < 0
    __new(numerator / divisor, denominator / divisor)
  end

  def numerator = @__numerator
  def denominator = @__denominator

  def __is_exact(other) = Integer === other || Rational === other

  def __inexactly(operator, other)
    Float === other ? to_f.__send__(operator, other) : __coerce_and_send(operator, other)
  end

  def +(other)
    return __inexactly(:+, other) unless __is_exact(other)

    numerator = @__numerator * other.denominator + other.numerator * @__denominator
    Rational.__reduce(numerator, @__denominator * other.denominator)
  end

  def -(other)
    return __inexactly(:-, other) unless __is_exact(other)

    numerator = @__numerator * other.denominator - other.numerator * @__denominator
    Rational.__reduce(numerator, @__denominator * other.denominator)
  end

  def *(other)
    return __inexactly(:*, other) unless __is_exact(other)

    Rational.__reduce(@__numerator * other.numerator, @__denominator * other.denominator)
  end

  def /(other)
    return __inexactly(:/, other) unless __is_exact(other)

    Rational.__reduce(@__numerator * other.denominator, @__denominator * other.numerator)
  end
  alias quo /

  def fdiv(other) = other == 0 ? self / 0.0 : (self / other).to_f

  def **(other)
    return __inexactly(:**, other) unless __is_exact(other)

    if other.denominator == 1
      power = other.numerator
      return Rational.__new(@__numerator**power, @__denominator**power) if power >= 0

      Rational.__reduce(@__denominator**-power, @__numerator**-power)
    elsif self == 1 || self == 0
      other > 0 ? self : 1 / self
    else
      to_f**other.to_f
    end
  end

  def -@ = Rational.__new(-@__numerator, @__denominator)
  def abs = @__numerator < 0 ? -self : self
  alias magnitude abs
  def positive? = @__numerator > 0
  def negative? = @__numerator < 0

  def <=>(other)
    return @__numerator * other.denominator <=> other.numerator * @__denominator if __is_exact(other)

    Float === other ? to_f <=> other : __coerce_and_compare(other)
  end

  def ==(other)
    return @__numerator == other.numerator && @__denominator == other.denominator if __is_exact(other)

    Float === other ? to_f == other : __equal(other, self)
  end

  def hash = [Rational, @__numerator, @__denominator].hash

  def coerce(other)
    case other
    when Integer, Rational then [other.to_r, self]
    when Float then [other, to_f]
    when Complex then other.__is_exactly_real ? [Rational(other.real), self] : [other, to_c]
    else raise TypeError, "#{other.class} can't be coerced into Rational"
    end
  end

  def floor(digits = (whole = true; 0)) = __round(:floor, digits, whole, nil)
  def ceil(digits = (whole = true; 0)) = __round(:ceil, digits, whole, nil)
  def truncate(digits = (whole = true; 0)) = __round(:truncate, digits, whole, nil)
  def round(digits = (whole = true; 0), half: nil) = __round(:round, digits, whole, half)

  def __round(manner, digits, whole, half)
    return @__numerator.__rounded_quotient(@__denominator, manner, half) if whole
    raise TypeError, "not an integer" unless Integer === digits

    scale = 10**digits
    rounded = (self * scale).__round(manner, 0, true, half).to_r / scale
    digits < 1 ? rounded.to_i : rounded
  end

  def to_i = __round(:truncate, 0, true, nil)
  def to_f = @__numerator.fdiv(@__denominator)
  def to_r = self
  def to_s = "#{@__numerator}/#{@__denominator}".force_encoding(Encoding::US_ASCII)
  def inspect = "(#{self})".force_encoding(Encoding::US_ASCII)

  def rationalize(tolerance = (exact = true; 0))
    return self if exact || (tolerance = tolerance.abs.to_r) == 0
    return -abs.rationalize(tolerance) if negative?

    (self - tolerance).__simplest_below(self + tolerance)
  end

  # The fraction with the least denominator from here up to `high`, by the continued fraction that both share.
  def __simplest_below(high)
    ceiling = ceil
    return ceiling.to_r if ceiling < high

    whole = ceiling - 1
    whole + 1 / (1 / (high - whole)).__simplest_below(1 / (self - whole))
  end

  def marshal_dump = [@__numerator, @__denominator]
  private :marshal_dump
end
