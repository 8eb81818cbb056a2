# Core methods ask an object of another class what CRuby asks it, and convert its answers.
require_relative "../support/attempt"
%w[bigdecimal date].each { require it }

class Null
  def coerce(_) = nil
end

class Seconds < Numeric
  attr_reader :count

  def initialize(count) = (super(); @count = count)
  def coerce(other) = [Seconds.new(other), self]
  def /(other) = count / other.count
  def *(other) = Seconds.new(count * other)
  def -(other) = Seconds.new(count - other.count)
  def %(_other) = :unused
  def inspect = "#{count} s"
end

p 7.fdiv(BigDecimal("1.25")), (2**70).fdiv(BigDecimal(4))
attempt { 7.fdiv(Complex(1, 1)) }
p 7.divmod(Seconds.new(2)), BigDecimal(7).quo(Seconds.new(2))
p [Date.new(2020), BigDecimal(1)].map { [it == Null.new, it <=> Null.new, it === Null.new] }

anything = Object.new.tap { def it.==(_other) = true }
p({ a: :x }.then { [it.assoc(anything), it.rassoc(anything), it.key(anything), it.value?(anything)] })
p({ a: anything }.then { [it.rassoc(:x), it.key(:x), it.value?(:x)] })

text = Object.new.tap { def it.to_str = "converted" }
p IOError.new(text).message
