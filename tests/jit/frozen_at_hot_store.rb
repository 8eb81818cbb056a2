# A hot store raises once its object is frozen, and stores nothing.
class Cell
  attr_accessor :value

  def store(value) = @value = value
end
def until_frozen(target)
  30_000.times do |i|
    target.freeze if i == 25_000
    yield target, i
  end
rescue FrozenError => e
  [e.receiver.equal?(target), target]
end
p until_frozen(Cell.new) { |cell, i| cell.value = i }.then { |same, cell| [same, cell.value] }
p until_frozen(Cell.new) { |cell, i| cell.store(i) }.then { |same, cell| [same, cell.value] }
p until_frozen([0]) { |list, i| list[0] = i }
p until_frozen({}) { |table, i| table[:key] = i }
p until_frozen(Struct.new(:value).new) { |row, i| row.value = i }
