# A Random goes on from where it was dumped, and its dump has CRuby's bytes.
[1, 2**40, 2**20_000 + 5].each do |seed|
  random = Random.new(seed)
  700.times { random.rand }
  dump = Marshal.dump(random)
  copy = Marshal.load(dump)
  p [dump.bytesize, dump.sum, copy == random, copy.rand(1000), random.rand(1000), copy.bytes(5)]
end
