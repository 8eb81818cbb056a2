# Sums and products of short BigDecimals are exact, also where they outgrow a word or a limit is set.
require "bigdecimal"

numbers = %w[0 -0 1 -1 0.5 19.99 -1e-9 25e17 4611686018427387903 -3037000500 1e2147483647 NaN].map { BigDecimal(it) }
(numbers - [numbers[-2]]).product(numbers[..-3] + [0, 200, -2**62]) { |a, b| print a + b, " ", a - b, " ", a * b, "\n" }
p numbers[-2] * numbers[-2], numbers[-2] * 10, (numbers[4] * 4).hash == BigDecimal(2).hash
BigDecimal.limit(2)
p numbers[5] * 3, numbers[5] + numbers[4]
