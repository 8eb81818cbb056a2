# `redo` runs `ensure`, then the block again without rebinding its parameters.
[10, 20].each do |n|
  begin
    n += 1
    redo if n.odd?
  ensure
    puts "ensure #{n}"
  end
end
