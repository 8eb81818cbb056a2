# `eval` sees the caller's variables and self, and takes a file and line.
def evaluate(a) = [eval("a += 1; fresh = a"), a, eval("defined?(fresh)"), eval("__method__")]
def leave = [eval("return :early"), :late]
p evaluate(1), leave
p eval("[__FILE__, __LINE__]", binding, "virtual.rb", 7), eval("__FILE__")
begin
  eval("1 +")
rescue SyntaxError => e
  p e.class
end
