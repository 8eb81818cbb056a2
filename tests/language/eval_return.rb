# `return` in code that a top-level block evaluates has no method to leave.
begin
  proc { eval("return") }.call
rescue LocalJumpError => e
  p e.reason
end
p -> { eval("return 1") + 1 }.call
eval("return")
puts "not reached"
