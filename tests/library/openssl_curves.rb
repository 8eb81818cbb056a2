# A curve can be made from its coefficients, and is whole once it has a generator.
require "openssl"
require_relative "../support/attempt"

EC = OpenSSL::PKey::EC
group = EC::Group.new(:GFp, 23, 1, 4)
p group.degree, group.generator, group.curve_name, group.seed
point = EC::Point.new(group, "\x04\x00\x02".b)
group.set_generator(point, 29, 1)
p group.order.to_i, group.cofactor.to_i, group.generator == point, EC::Group.new(group) == group
p point.mul(5).to_octet_string(:uncompressed), point.add(point) == point.mul(2), point.mul(29).infinity?
group.seed = "seed"
p group.seed, group == EC::Group.new("prime256v1")

attempt { EC::Group.new(:GFp, 23) }
attempt { EC::Group.new(:other, 23, 1, 4) }
attempt { EC::Group.new("unknown") }
attempt { EC::Group.allocate.degree }
attempt { EC.generate("unknown") }
attempt { point.add(nil) }
attempt { point.mul(nil) }
