# Compiled code calls C with arguments, allocators and blocks, and is left by errors and breaks.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "points.c"

ROUNDS = 20_000

class NamedPoint < Point
  attr_reader :name

  def initialize(name)
    super(name, 1)
    @name = name
  end
end

def first_coordinate(point) = point.each { return it if it >= 0 }

p ROUNDS.times.inject { |sum, number| add(sum, number) }
p ROUNDS.times.sum { count_arguments + count_arguments(it, 2) + count_arguments(*[it] * 3) + count_arguments(key: it) }
p ROUNDS.times.sum { Point.new(it, 0.5).dot(Point.new(2, 4)) }
p ROUNDS.times.sum { NamedPoint.new(it).then { |point| point.name + point.dot(point) } }

total = 0
ROUNDS.times { |number| Point.new(number, 1).each { total += it } }
p total
p ROUNDS.times.sum { |number| Point.new(1, number).each { break it if it == number } }
p ROUNDS.times.sum { first_coordinate(Point.new(-1, it)) }

p ROUNDS.times.sum { add(it, it % 1000 == 999 ? nil : 1) rescue 0 }
attempt { ROUNDS.times { add(1, 2**(it == ROUNDS - 1 ? 64 : 1)) } }
