# Questions about big Integers are answered from their words, and long work on them is done in parts.
edges = [0, 1, 62, 63, 64, 65, 127, 128, 1023, 1024, 1100].flat_map { [2**it - 1, 2**it, 2**it + 1] }.flat_map { [it, -it] }
def digest(values) = values.inspect.sum(32)
p digest(edges.map { [it.odd?, it.bit_length, it.size, it.abs, it.to_f, it & 255, 2**61 + 5 & it, it**1, it <=> 1e308] })
p digest(edges.product([0, 1, 63, 64, 65, 128, 2000]).map { |n, at| [n[at], n >> at, n[at, 61], n[at..at + 9]] })
p digest(edges.product(edges).map { |a, b| [a <=> b, b == 0 || [a.divmod(b), a.remainder(b)]] })
p digest(edges.map(&:abs).product([2, 10, 2**32, 2**64, 10**30]).map { |number, radix| number.digits(radix) })
p((7**3_000).digits.reverse.join == (7**3_000).to_s, (10**500).digits.size)
p [edges.last.abs, 300].pack("ww").unpack("ww") == [edges.last.abs, 300]
p 3.pow(7**900, 2**8_000 - 1) % 1_000_003, -3.pow(5, -7), (-3).pow(5, 7)
