# `next` runs `ensure` and keeps its own value.
values = [1, 2, 3].map do |n|
  next :even if n.even?

  n
ensure
  puts "leaving #{n}"
end
p values
i = 0
while (i += 1) < 4
  begin
    next if i == 2

    puts "body #{i}"
  ensure
    puts "ensure #{i}"
  end
end
