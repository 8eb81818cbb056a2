# An operator assignment evaluates its receiver once, and stores only if it must.
class Cell
  attr_reader :value

  def value=(value)
    puts "store #{value}"
    @value = value
  end
end
CELL = Cell.new
def cell = CELL.tap { puts "receiver" }
p(cell.value &&= 0, cell.value ||= 1, cell.value ||= 2, cell.value += 3)
table = {}
(table[p(:key)] ||= []) << 1
table[*[:key]] += [2]
nothing = nil
p table, (nothing&.value += p(1))
FRESH ||= 5
p FRESH, (@unset ||= 6)
