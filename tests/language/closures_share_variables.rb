# Closures and their method see one variable, also after the method returns.
def counter
  count = 0
  add = -> { count += 1 }
  add.call
  count += 10
  [add, -> { -> { count } }.call]
end
add, read = counter
add.call
p read.call, counter.last.call
