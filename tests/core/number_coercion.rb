# A number that meets an unknown operand asks it to coerce.
require_relative "../support/attempt"
class Meters < Numeric
  attr_reader :size
  def initialize(size) = (super(); @size = size)
  def coerce(other) = [Meters.new(other), self]
  def -(other) = Meters.new(size - other.size)
  def <=>(other) = size <=> (other.is_a?(Meters) ? other.size : other)
  def to_f = size.to_f
  def inspect = "#{size}m"
end
attempt { [5 - Meters.new(2), 5.5 - Meters.new(2), 1 < Meters.new(2), 3 <=> Meters.new(2), 2 == Meters.new(2), -Meters.new(2)] }
attempt { [Meters.new(-2).abs, Meters.new(0).zero?, Meters.new(2.5).floor, Meters.new(2).positive?, Math.sqrt(Meters.new(4))] }
attempt { [5.clamp(1, 3), 5.clamp(..9), 0.clamp(1..), 2.between?(1, 2), "b".clamp("c", "d"), 1.eql?(1.0), 1.0.eql?(1.0), (2**64).eql?(2**64)] }
attempt { 1 + Class.new { def coerce(_) = 1 }.new }
attempt { 5.clamp(3, 1) }
attempt { 5.clamp(1...3) }
attempt { Meters.new(1) < "a" }
attempt { Integer.new }
