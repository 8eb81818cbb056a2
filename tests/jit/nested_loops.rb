# Leaving compiled code in the innermost loop keeps the counters of the outer ones.
total = row = 0
while row < 30
  1.upto(40) do |column|
    depth = 0
    until (depth += 1) > 30
      next if depth == column
      break if depth > row + 15

      total += row == 27 && column == 20 && depth == 7 ? 0.5 : row * column + depth
    end
  end
  row += 1
end
p total
