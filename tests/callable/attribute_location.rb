# An attribute's methods know where they were declared.
class Point
  attr_accessor :x
  alias across x
end

p Point.instance_method(:x).source_location, Point.new.method(:x=).source_location
p Point.instance_method(:across).source_location, Point.dup.instance_method(:x).source_location
p Point.instance_method(:x)
