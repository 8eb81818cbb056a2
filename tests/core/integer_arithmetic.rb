# Integer operators round down, and cross between small and big without a seam.
require_relative "../support/attempt"
attempt { [7 / 2, -7 / 2, 7 % -2, -7.divmod(2), -7.remainder(2), 7.div(2.0), 7.fdiv(2), 7.ceildiv(2), 7.divmod(-2.5)] }
attempt { [2**62, -(2**62) - 1, 2**62 - 1 + 1, (2**64) / -3, (2**64) % -7, -(2**70).remainder(9), 3_000_000_000 * 4_000_000_000] }
attempt { [2**-2, 0**0, (-1)**(2**70 + 1), 4**0.5, 8**Rational(1, 3), 3.pow(100, 7), 3.pow(5, -7), Integer.sqrt(10**40), 5.pow(0, 1)] }
attempt { [(10**400).fdiv(10**399), (2**53 + 1).fdiv(3), 0.fdiv(0), 2**64 == 2.0**64, 2**64 + 1 > 2.0**64, 1 <=> Float::NAN, 1 <=> "a"] }
attempt { [12.gcd(-18), 12.lcm(18), (2**70).gcd(6**30), 1234.digits, 255.digits(16), 1.coerce(2.5), 1.coerce("2"), (2**64).coerce(2)] }
attempt { 1 / 0 }
attempt { 1 % 0.0 }
attempt { 1.5 % 0 }
attempt { 1 + nil }
attempt { 1 + "1" }
attempt { 1 < "2" }
attempt { 0**-1 }
attempt { 2**(2**62) }
attempt { Integer.sqrt(-1) }
attempt { -1.digits }
attempt { 2.pow(-1, 3) }
