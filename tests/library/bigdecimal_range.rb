# The least and greatest exponents of a BigDecimal do not depend on how many digits it has.
require "bigdecimal"

least = -(2**63)
[least - 1, least, -least - 8, -least - 7].product(%w[5 -123456789012345678901]) do |exponent, digits|
  number = BigDecimal("#{digits.sub(/\d/) { "0.#{it}" }}e#{exponent}")
  p [number, number * 10, number * 0.1]
end
