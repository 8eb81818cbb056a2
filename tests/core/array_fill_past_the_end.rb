# Filling nothing past an Array's end still makes it that long.
p [[4, 0], [4, -1], [4], [4..3], [1, 0]].map { |place| [1, 2].fill(0, *place) }
p [1, 2].fill(3, 0) { 0 }
begin
  [][-1] = 1
rescue IndexError => e
  p e
end
[1].each.zip { |row| p row }
