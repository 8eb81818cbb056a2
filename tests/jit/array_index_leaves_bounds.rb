# Hot indexing copes with negative, distant and non-Integer indices.
require_relative "../support/attempt"

def read(list, index) = list[index]
def write(list, index, value) = list[index] = value
list = [1, 2, 3, 4]
30_000.times { |i| write(list, i & 3, read(list, (i + 1) & 3) + 1) }
[-1, -5, 4, 1.9, 1..2, nil].each { |index| attempt { read(list, index) } }
[-1, 6, -9].each { |index| attempt { write(list, index, 0) } }
p list
