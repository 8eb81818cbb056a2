# Splats convert with `to_a`, `to_hash` and `to_proc`.
require_relative "../support/attempt"

class Convertible
  def to_a = [1, 2]
  def to_hash = { key: 3 }
  def to_proc = proc { 4 }
end
def take(*list, **keys, &block) = [list, keys, block&.call]
value = Convertible.new
p take(*value, **value, &value), take(*nil, &nil), take(*5)
attempt { take(**5) }
attempt { take(&5) }
def value.to_a = 5
attempt { take(*value) }
