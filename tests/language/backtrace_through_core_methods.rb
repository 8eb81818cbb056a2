# Core methods appear in a backtrace at their caller's line.
def divide(list)
  list.map do |n|
    1.times { 1 / n }
  end
end
begin
  divide([1, 0])
rescue ZeroDivisionError => e
  puts e.backtrace
end
