# Optional and keyword defaults are evaluated only at the hot calls that omit them.
class Pricer
  attr_reader :defaults

  def initialize = @defaults = 0
  def price(base, tax = (@defaults += 1) & 1, discount: base + tax) = base * 3 + tax - discount
end
pricer = Pricer.new
total = 0
30_000.times do |i|
  base = i < 25_000 ? i : i + 0.5
  total += pricer.price(base) + pricer.price(base, 2) + pricer.price(base, discount: 1)
end
p total, pricer.defaults
