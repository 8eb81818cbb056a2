# A hot call sees its receiver get a singleton method.
class Meter
  def read = 1
end
meter = Meter.new
total = 0
30_000.times do |i|
  total += meter.read
  meter.define_singleton_method(:read) { super() + 1_000 } if i == 25_000
  total += meter.read
end
p total, Meter.new.read
