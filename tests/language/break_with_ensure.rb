# `break` runs every `ensure` on its way, innermost first.
def guarded
  yield
  puts "not reached"
ensure
  puts "method"
end
result = guarded do
  break :value
ensure
  puts "block"
end
p result
result = while result
           begin
             break 1, 2
           ensure
             puts "loop"
           end
         end
p result
