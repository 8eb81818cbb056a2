# Code that first names the top level's binding while the script is in a hot loop sees its variables.
def peek(index) = (eval("toplevel_binding".upcase).eval("total += 1000") if index == 30_000)
total = index = 0
while (index += 1) <= 30_001
  total += 1
  sleep 0.05 if index == 5000
  p peek(index) if index >= 30_000
  peek(0)
end
p total
