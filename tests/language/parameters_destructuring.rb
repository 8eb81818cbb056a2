# A parenthesised parameter takes its argument apart.
def unpack((a, (b, *c), d), e) = [a, b, c, d, e]
p unpack([1, [2, 3, 4], 5], 6), unpack([1, 2], 3), unpack(1, 2)
{ a: 1 }.each_with_index { |(key, value), index| p [key, value, index] }
