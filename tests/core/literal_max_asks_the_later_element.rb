# `[a, b].max` and `.min` send `<=>` to the later element. On any other Array they send it to the best so far.
require_relative "../support/attempt"

Cents = Struct.new(:amount) do
  def <=>(other) = amount <=> (Cents === other ? other.amount : other)
end

def floored(value) = [0, value].max
def capped(value) = [9, value].min

def listed(*values) = values.max

def in_variable(value)
  values = [value, 0]
  values.max
end

price = Cents.new(5)
p Array.new(300) { [floored(it < 200 ? 1 : price), capped(price), listed(price, 0), in_variable(price)] }.uniq
attempt { [price, 0].max }
attempt { listed(0, price) }
attempt { [0, price].send(:max) }
attempt { [price, 0].minmax }
attempt { floored("a") }
