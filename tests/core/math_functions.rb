# Math's functions take any real number and refuse those outside their domain.
require_relative "../support/attempt"
attempt { [Math.sqrt(16), Math.cbrt(27), Math.hypot(3, 4), Math.log(8, 2), Math.log2(2**2000), Math.log10(1000), Math.log(0), Math.gamma(6), Math.lgamma(-1)] }
attempt { [Math.sin(0), Math.atan2(0, -1), Math.frexp(8.0), Math.ldexp(0.5, 4), Math.erf(0), Math.exp(0), Math.sqrt(1 / 4r), Math.atanh(1)] }
attempt { Math.sqrt(-1) }
attempt { Math.log(-1) }
attempt { Math.sqrt("4") }
attempt { Math.sqrt(nil) }
