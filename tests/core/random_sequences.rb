# A seed decides every number, shuffle and sample.
require_relative "../support/attempt"
def seeded(seed = 42) = yield(Random.new(seed))
attempt { seeded { [_1.rand, _1.rand(100), _1.rand(2**40), _1.rand(2**100), _1.rand(2.5), _1.rand(5..9), _1.rand(1.0..2.0), _1.rand(1.0...2.0), _1.bytes(5), _1.rand(1), _1.seed] } }
attempt { [0, -7, 2**32, 2**70].map { |seed| seeded(seed) { _1.rand(1000) } } }
attempt { seeded { |random| [[*1..9].shuffle(random:), [*1..9].sample(random:), *[1, 2, 3, 7, 15].map { [*1..99].sample(_1, random:) }] } }
attempt { srand(3) && [rand, rand(10), rand(-10), rand(1..6), rand(2..1), [1, 2, 3].shuffle, Random.rand(10), Random.random_number(10), srand] }
attempt { seeded { [_1 == _1.dup, _1 == _1.dup.tap(&:rand)] } }
attempt { seeded { _1.rand(0) } }
attempt { seeded { _1.rand(1..) } }
