# Making Rationals from literals, text and other numbers.
module Kernel
  def __rational(numerator, denominator) = Rational.__reduce(numerator, denominator)

  def Rational(numerator, denominator = (single = true; 1), exception: true)
    if Integer === numerator && Integer === denominator && denominator != 0 && true == exception
      return Rational.__reduce(numerator, denominator)
    end

    raises = 0.__raises_on_failure(exception)
    begin
      Rational.__convert(numerator, denominator, single)
    rescue StandardError => e
      raise if raises || Encoding::CompatibilityError === e
    end
  end
  module_function :Rational
end

class Rational
  def self.__convert(numerator, denominator, single)
    raise TypeError, "can't convert nil into Rational" if nil.equal?(numerator) || nil.equal?(denominator)

    numerator = __term(numerator)
    return __convert_to(numerator, Rational, :to_r) if single

    denominator = __term(denominator)
    numerator = __convert_to(numerator, Rational, :to_r) if numerator.respond_to?(:to_r) && !(Complex === numerator)
    numerator / denominator
  end

  def self.__term(value)
    value = value.real if Complex === value && value.__is_exactly_real
    return value.to_r if Float === value
    return value if Numeric === value
    return __parse(value, true) if String === value

    integer = begin Integer.try_convert(value); rescue StandardError then nil end
    text = String.try_convert(value) unless integer
    integer || (text ? __parse(text, true) : __convert_to(value, Rational, :to_r))
  end

  def self.__parse(text, strict)
    numerator, denominator, exponent = text.__scan_rational(strict)
    raise ArgumentError, "invalid value for convert(): #{text.inspect}" if strict && !numerator
    return __new(0, 1) if !numerator || exponent < -(1 << 60)
    raise FloatDomainError, "Infinity" if exponent > 1 << 60

    __reduce(numerator, denominator) * 10**exponent
  end
end

class String
  def to_r = Rational.__parse(self, false)
end

class NilClass
  def to_r = Rational.__new(0, 1)
  def rationalize(_tolerance = nil) = to_r
end
