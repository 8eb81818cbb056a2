# `retry` restarts the body; `else` and `ensure` run once, at the end.
tries = 0
result = begin
  raise "try #{tries}" if (tries += 1) < 3
rescue RuntimeError => e
  puts e.message
  retry
else
  p $!
  :else
ensure
  puts "ensure"
end
p result
