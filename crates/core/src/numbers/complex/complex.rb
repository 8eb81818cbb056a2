# Complex: a real and an imaginary part, each any real number.
class Complex
  def real = @__real
  def imaginary = @__imaginary
  alias imag imaginary
  def rectangular = [@__real, @__imaginary]
  alias rect rectangular
  def real? = false
  def finite? = @__real.finite? && @__imaginary.finite?
  def infinite? = (1 if @__real.infinite? || @__imaginary.infinite?)

  def __is_exactly_real = !(Float === @__imaginary) && @__imaginary == 0
  def __is_scalar(other) = Numeric === other && other.real?

  def abs = Math.hypot(@__real.to_f, @__imaginary.to_f)
  alias magnitude abs
  def abs2 = @__real * @__real + @__imaginary * @__imaginary
  def arg = Math.atan2(@__imaginary.to_f, @__real.to_f)
  alias angle arg
  alias phase arg
  def polar = [abs, arg]
  def conjugate = Complex.__new(@__real, -@__imaginary)
  alias conj conjugate
  def -@ = Complex.__new(-@__real, -@__imaginary)

  # Operators are sent to the parts, since a program may redefine Integer's.
  def +(other)
    if Complex === other
      return Complex.__new(@__real.__send__(:+, other.real), @__imaginary.__send__(:+, other.imaginary))
    end

    __is_scalar(other) ? Complex.__new(@__real + other, @__imaginary) : __coerce_and_send(:+, other)
  end

  def -(other)
    if Complex === other
      return Complex.__new(@__real.__send__(:-, other.real), @__imaginary.__send__(:-, other.imaginary))
    end

    __is_scalar(other) ? Complex.__new(@__real - other, @__imaginary) : __coerce_and_send(:-, other)
  end

  def *(other)
    unless Complex === other
      return __is_scalar(other) ? Complex.__new(@__real * other, @__imaginary * other) : __coerce_and_send(:*, other)
    end

    Complex.__new(__times(@__real, other.real) - __times(@__imaginary, other.imaginary),
                  __times(@__real, other.imaginary) + __times(@__imaginary, other.real))
  end

  # A product in which zero outweighs infinity.
  def __times(left, right)
    product = left.__send__(:*, right)
    return product unless Float === product && product.nan? && !left.to_f.nan? && !right.to_f.nan?

    left == 0 ? left * (right <=> 0).to_f : (left <=> 0).to_f * right
  end

  def /(other) = __divide(:quo, other)
  alias quo /
  def fdiv(other) = __divide(:fdiv, other)

  def __divide(operator, other)
    if Complex === other
      # Scaling by the larger part keeps the intermediate values from overflowing.
      real, imaginary = other.rect
      if real.abs > imaginary.abs
        ratio = imaginary.__send__(operator, real)
        parts = [@__real + @__imaginary * ratio, @__imaginary - @__real * ratio]
        other = real * (1 + ratio * ratio)
      else
        ratio = real.__send__(operator, imaginary)
        parts = [@__real * ratio + @__imaginary, @__imaginary * ratio - @__real]
        other = imaginary * (1 + ratio * ratio)
      end
    elsif !__is_scalar(other)
      return __coerce_and_send(operator, other)
    end
    quotients = (parts || rect).map { |part| part.__send__(operator, other) }
    Complex.__new(*quotients.map { |part| Rational === part && part.denominator == 1 ? part.numerator : part })
  end

  def **(other)
    other = other.real if Complex === other && other.__is_exactly_real
    other = other.numerator if Rational === other && other.denominator == 1
    return Complex.__new(1, 0) if Integer === other && other == 0
    return Complex.__new(@__real, @__imaginary) if 1.equal?(other)

    eighths = __eighths_of_turn if Integer === other
    return __turned_power(eighths, other) if eighths
    return Complex.__new(0, 0) if Numeric === other && self == 0

    if Complex === other
      logarithm = Math.log(abs)
      radius = Math.exp(other.real * logarithm - other.imaginary * arg)
      Complex.polar(radius, arg * other.real + other.imaginary * logarithm)
    elsif other.__is_fixnum
      other < 0 ? (1.to_r / self).__power(-other) : __power(other)
    else
      __warn_caller("in a**b, b may be too big") if Integer === other
      __is_scalar(other) ? Complex.polar(abs**other, arg * other) : __coerce_and_send(:**, other)
    end
  end

  # The angle in eighths of a turn, if the number is on an axis or a diagonal.
  def __eighths_of_turn
    return @__real < 0 ? 4 : 0 if @__imaginary == 0
    return @__imaginary < 0 ? 6 : 2 if @__real == 0
    return @__real < 0 ? 5 : 1 if @__real == @__imaginary

    (@__real < 0 ? 3 : 7) if @__real == -@__imaginary
  end

  # Such a number's powers are on those lines too, so they are exact however high.
  def __turned_power(eighths, count)
    side = (eighths % 4 == 2 ? @__imaginary : @__real).abs
    size = eighths.even? ? side**count : (2 * side * side)**(count / 2) * (count.odd? ? side : 1)
    zero = Float === size ? 0.0 : size * 0
    parts = [size, size, zero, -size, -size, -size, zero, size]
    Complex.__new(parts.__at(eighths * count % 8), parts.__at((eighths * count - 2) % 8))
  end

  def __power(count)
    return self if count == 1

    even = (self * self).__power(count / 2)
    count.odd? ? even * self : even
  end

  def ==(other)
    return @__real == other.real && @__imaginary == other.imaginary ? true : false if Complex === other

    __is_scalar(other) ? (@__real == other && @__imaginary == 0 ? true : false) : __equal(other, self)
  end

  def <=>(other)
    return __coerce_and_compare(other) unless Numeric === other
    return unless @__imaginary == 0
    return (@__real <=> other.real if other.imaginary == 0) if Complex === other

    other.real? ? @__real <=> other : __coerce_and_compare(other)
  end

  def eql?(other) = Complex === other && rect.map(&:class) == other.rect.map(&:class) && self == other
  def hash = [Complex, @__real, @__imaginary].hash

  def coerce(other)
    raise TypeError, "#{other.class} can't be coerced into Complex" unless Complex === other || __is_scalar(other)

    [Complex === other ? other : Complex.__new(other, 0), self]
  end

  def denominator = @__real.denominator.lcm(@__imaginary.denominator)
  def numerator = Complex.__new(*rect.map { |part| part.numerator * (denominator / part.denominator) })

  def __real_for(target) = __is_exactly_real ? @__real : raise(RangeError, "can't convert #{self} into #{target}")
  def to_i = __real_for(Integer).to_i
  def to_f = __real_for(Float).to_f
  def to_r = (@__imaginary == 0 || __converts_to_zero(@__imaginary) ? @__real : __real_for(Rational)).to_r
  def __converts_to_zero(part) = !(Float === part) && part.respond_to?(:to_r) && part.to_r == 0
  def rationalize(...) = __real_for(Rational).rationalize(...)
  def to_c = self

  def to_s = __spell(:to_s)
  def inspect = __spell(:inspect).prepend("(") << ")"

  def __spell(manner)
    negative = Float === @__imaginary ? @__imaginary.__is_sign_negative : @__imaginary < 0
    magnitude = @__imaginary.abs.__send__(manner)
    String.new(encoding: Encoding::US_ASCII) <<
      "#{@__real.__send__(manner)}#{negative ? "-" : "+"}#{magnitude}#{"*" unless magnitude[-1].between?("0", "9")}i"
  end

  def marshal_dump = rect
  private :marshal_dump
end
