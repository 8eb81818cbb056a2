# pack and unpack agree with each other on every kind of directive.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

{ "cCs>S<l>Nnvq>Q" => [-1, 257, -2, 3, -4, 5, 6, 7, -8, (2**64) - 1], "gGeE" => [1.5, -2.25, 3, 1e300], "a3A3Z*Z2" => %w[a b c def],
  "B*b3H*h" => %w[101 110 a1f c], "U*" => [65, 233, 0x1F600], "w2" => [300, 2**70], "m" => ["x" * 50], "m0" => ["ab"],
  "M" => ["é =\n"], "u" => ["abcd"], "Cx2XC@5C # comment" => [1, 2, 3] }.each do |template, values|
  packed = values.pack(template)
  p packed, packed.encoding, packed.unpack(template)
end
p "\1".unpack("CCn"), "\1\2".unpack1("C", offset: 1), [1].pack("C", buffer: +"a")
show { [].pack("C") }
show { [1].pack("y") }
show { ["a"].pack("C") }
show { "a".unpack("x2") }
show { "a".unpack("m0") }
show { "\xFF".unpack("U") }
