# `throw` passes `rescue`, runs `ensure`, and stops at the matching `catch`.
require_relative "../support/attempt"

result = catch(:outer) do
  catch(:inner) do
    throw :outer, 1
  rescue Exception
    puts "not reached"
  ensure
    puts "ensure"
  end
end
p result, catch { |tag| throw tag }
attempt { throw :nobody }
