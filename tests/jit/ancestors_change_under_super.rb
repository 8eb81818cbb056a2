# A hot `super` sees modules included and prepended in mid-loop.
class Base
  def cost = 1
end
class Child < Base
  def cost = super + 1
end
child = Child.new
seen = Hash.new(0)
30_000.times do |i|
  Child.include(Module.new { def cost = super + 10 }) if i == 20_000
  Child.prepend(Module.new { def cost = super * 2 }) if i == 27_000
  seen[child.cost] += 1
end
p seen
