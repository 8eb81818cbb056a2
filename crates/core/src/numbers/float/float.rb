# Floats as fractions and as points of the complex plane.
class Float
  def positive? = self > 0.0
  def negative? = self < 0.0

  def arg = nan? ? self : __is_sign_negative ? Math::PI : 0
  alias angle arg
  alias phase arg

  def numerator = finite? ? to_r.numerator : self
  def denominator = finite? ? to_r.denominator : 1

  def to_r
    mantissa, exponent = __decompose
    exponent < 0 ? Rational.__reduce(mantissa, 1 << -exponent) : Rational.__new(mantissa << exponent, 1)
  end

  def rationalize(tolerance = (exact = true; nil))
    return to_r.rationalize(tolerance) unless exact

    mantissa, exponent = __decompose
    return to_r if mantissa == 0 || exponent >= 0

    to_r.rationalize(Rational.__new(1, 2 << -exponent))
  end
end
