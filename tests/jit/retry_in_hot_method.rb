# A handler in a hot method sees the variables as they were at the raise.
def divide(a, b)
  steps = 0
  begin
    steps += 1
    quotient = a / b
    steps += 10
    quotient + steps
  rescue ZeroDivisionError
    b = steps + 1
    retry
  end
end
total = 0
30_000.times { |i| total += divide(i, i > 25_000 ? i % 100 : 3) }
p total, $!
