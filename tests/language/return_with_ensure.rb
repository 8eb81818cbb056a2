# `ensure` cannot change a returned value, except by jumping itself.
def kept
  value = 1
  return value
ensure
  value = 2
  p value
end

def replaced
  yield
ensure
  return :replaced
end
p kept, replaced { raise "lost" }, replaced { break :lost }, $!
