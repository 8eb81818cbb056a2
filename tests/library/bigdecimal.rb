# BigDecimal is exact, rounds as its mode says, and keeps its special values.
require "bigdecimal"
require "bigdecimal/util"

def attempt
  p yield
rescue ArgumentError, TypeError, ZeroDivisionError, FloatDomainError => e
  p [e.class, e.message]
end

price = BigDecimal("19.99")
p price * 3 - 0.97, price / 7, price.div(7, 5), price.divmod(-3), price.remainder(-3), price + 1r / 3, 2 * price
p price.to_i, price.to_f, price.to_r, price.split, price.precision_scale, price.frac, price.to_s("+3F")
p price <=> 20, price == 19.99, {price => 1}[BigDecimal("1999e-2")], Marshal.load(Marshal.dump(price))
p BigDecimal("2").sqrt(30), price**3, BigMath.log(price, 20), BigDecimal("1e1000000000").add(1, 3)
p(%i[up down half_up half_down half_even ceiling floor].map { BigDecimal("-2.45").round(1, it).to_s("F") })
p "12.5kg".to_d, 0.1.to_d, BigDecimal(2r / 3, 4), BigDecimal("1_000.5"), BigDecimal("x", exception: false)
p [BigDecimal("0") / 0, BigDecimal("-1") / 0, BigDecimal("-0"), BigDecimal::INFINITY - BigDecimal::INFINITY]

BigDecimal.save_limit do
  BigDecimal.limit(3)
  p price * price, Thread.new { BigDecimal.limit }.value
end
BigDecimal.save_exception_mode do
  BigDecimal.mode(BigDecimal::EXCEPTION_NaN, true)
  attempt { BigDecimal("NaN") }
end
attempt { BigDecimal("1__0") }
attempt { BigDecimal(nil) }
attempt { price % 0 }
attempt { price + "1" }
attempt { price < nil }
attempt { BigDecimal::NAN.to_i }
