# A fiber paused in hot code sees a method redefined meanwhile.
class Source
  def step = 1
end
source = Source.new
fiber = Fiber.new do
  total = 0
  30_000.times do |i|
    Fiber.yield(total) if i % 5_000 == 4_999
    total += source.step
  end
  total
end
5.times { p fiber.resume }
Source.remove_method(:step)
Source.define_method(:step) { 1_000 }
2.times { p fiber.resume }
