# A constant replaced by a callee is read anew in the same iteration.
RATE = 1
def replace_rate
  Object.send(:remove_const, :RATE)
  Object.const_set(:RATE, 1_000)
end

def price(i)
  before = RATE
  replace_rate if i == 25_000
  before + RATE
end
seen = Hash.new(0)
30_000.times { seen[price(it)] += 1 }
p seen
