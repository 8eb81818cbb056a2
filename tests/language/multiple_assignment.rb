# Multiple assignment pads, drops, nests and splats.
a, b = 1, 2
a, b = b, a
p [a, b]
a, (b, *c), d = 1, [2, 3, 4], 5, 6
p [a, b, c, d]
a, *b, c, d = 1, 2
p [a, b, c, d]
*a, b = nil
p [a, b]
p((a, b = 7), [a, b])
list = [1, 2]
p((list[1], list[0] = list).equal?(list), list)
