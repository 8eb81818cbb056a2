# A Struct reaches its members by name and by position.
require_relative "../support/attempt"
Point = Struct.new(:x, :y) { def sum = x + y }
Named = Struct.new(:a, keyword_init: true)
point = Point.new(1, 2)
attempt { [point, Point.new(y: 1), Point[1], Point.new(1, y: 2), Named.new(a: 1), Named, Point.members, Point.keyword_init?, Struct.new(:a?).new(1), point.sum] }
attempt { [point[0], point[-1], point[:y], point["x"], point.to_a, point.to_h, point.each_pair.to_a, point.values_at(0, 1..2), point.dup.tap { _1[:x] = 5 }, point.instance_variables] }
attempt { [point == Point.new(1.0, 2), point.eql?(Point.new(1.0, 2)), { point => 1 }[Point.new(1, 2)], (point in { x: 1 }), (point in [_, 2]), Point.new([7]).dig(:x, 0)] }
attempt { point[2] }
attempt { point[:z] }
attempt { Point.new(1, 2, 3) }
attempt { Point.new(z: 1) }
attempt { Named.new(1) }
attempt { Struct.new(:a, :a) }
attempt { point.dup.freeze.x = 1 }
