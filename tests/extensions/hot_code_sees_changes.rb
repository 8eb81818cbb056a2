# Compiled code sees what C has done to its objects, and to the methods that it inlined.
require_relative "../support/extension"
require_extension "points.c"

class Cell
  attr_reader :value

  def initialize = @value = 0
end

def changed(number)
  cell, list = Cell.new, [0]
  before = cell.value + list[0]
  change(cell, list, number)
  before + cell.value + list[0]
end
p 20_000.times.sum { changed(it) }

def step = 1

total = 0
20_000.times do |round|
  redefine_step(round == 19_990)
  total += step
end
p total
