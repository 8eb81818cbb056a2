# How BigDecimal refuses a precision, an operand, and results that are not finite.
require "bigdecimal"
require_relative "../support/attempt"

attempt { BigDecimal("1", nil) }
attempt { BigDecimal("1", -1, exception: false) }
attempt { BigDecimal("1", exception: nil) }
attempt { BigDecimal("1").coerce(:name) }

infinity = BigDecimal::INFINITY
BigDecimal.mode(BigDecimal::EXCEPTION_ALL, true)
[infinity, BigDecimal::NAN, 0].product(%i[+ - *]) { |other, name| attempt { infinity.public_send(name, other) } }
attempt { infinity / -2 }
attempt { BigDecimal("0") / 0 }
BigDecimal.mode(BigDecimal::EXCEPTION_ZERODIVIDE, false)
attempt { BigDecimal("1") / 0 }
attempt { BigDecimal(infinity) }
attempt { BigDecimal("-1e-#{"9" * 30}") }
