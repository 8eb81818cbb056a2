# A first `throw` from hot code keeps the assignments made before it.
count = exits = 0
result = catch(:done) do
  30_000.times do |i|
    2.times do |j|
      count += 1
      throw :done, [i, j] if i == 28_000 && j == 1
    ensure
      exits += 1
    end
  end
end
p result, count, exits
