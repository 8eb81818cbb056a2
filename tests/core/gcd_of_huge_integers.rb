# The greatest common divisor is right for Integers that are long enough to be reduced by halves. (modes: interpreted)
common = 11**700
p (3**170_000 * common).gcd((5**116_000 + 3) * common) / common
p (2**300_000 - 1).gcd(2**270_000 - 1) == 2**30_000 - 1
p (7**100_000).gcd(-(7**99_000)) == 7**99_000, (7**100_000).gcd(0) == 7**100_000
