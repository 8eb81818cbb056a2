# What any number can do, given the few operators that its class defines.
class Numeric
  include Comparable

  def +@ = self

  def -@
    zero, number = 0.__coerce_with(self)
    zero - number
  end

  def <=>(other) = (0 if __equal(self, other))
  def %(other) = self - other * div(other)
  alias modulo %

  def div(other)
    raise ZeroDivisionError, "divided by 0" if 0 == other

    (self / other).floor
  end
  alias __floored_quotient div

  def divmod(other) = [__floored_quotient(other), self - other * div(other)]
  def fdiv(other) = Float(self) / other

  def quo(other)
    return fdiv(other) if Float === other

    __convert_to(self, Rational, :to_r) / other
  end

  def remainder(other) = __remainder(other)

  def __remainder(divisor)
    dividend = self
    dividend, divisor = __coerce_with(divisor) unless Numeric === divisor
    rest = dividend % divisor
    return rest if rest == 0
    return rest unless (__against_zero(dividend, :<) && __against_zero(divisor, :>)) ||
                       (__against_zero(dividend, :>) && __against_zero(divisor, :<))

    Float === divisor && divisor.infinite? ? dividend : rest - divisor
  end

  def abs = self < 0 ? -self : self
  alias magnitude abs
  def abs2 = self * self

  def zero? = self == 0 ? true : false
  def nonzero? = zero? ? nil : self
  def positive? = self > 0 ? true : false
  def negative? = self < 0 ? true : false
  def integer? = false
  def real? = true
  def finite? = true
  def infinite? = nil

  def to_int = to_i
  def floor(...) = Float(self).floor(...)
  def ceil(...) = Float(self).ceil(...)
  def round(...) = Float(self).round(...)
  def truncate(...) = Float(self).truncate(...)
  def numerator = to_r.numerator
  def denominator = to_r.denominator

  def real = self
  def imaginary = 0
  alias imag imaginary
  def conjugate = self
  alias conj conjugate
  def arg = self < 0 ? Math::PI : 0
  alias angle arg
  alias phase arg
  def rectangular = [self, 0]
  alias rect rectangular
  def polar = [abs, arg]
  def to_c = Complex.__new(self, 0)
  def i = Complex.__new(0, self)

  def dup = self

  def clone(freeze: true)
    return self if freeze.nil? || true == freeze
    raise ArgumentError, "can't unfreeze #{self.class}" if false == freeze

    raise ArgumentError, "unexpected value for freeze: #{freeze.class}"
  end

  def singleton_method_added(name)
    singleton_class.remove_method(name)
    raise TypeError, "can't define singleton method \"#{name}\" for #{self.class}"
  end
end
