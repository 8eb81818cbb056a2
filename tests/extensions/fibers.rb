# Each fiber has its own C frames, which can be resumed in any order, raised into, or abandoned.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "fibers.c"

left, right = accumulator("left:".dup), accumulator("right:".dup)
churn
p resume(left, "a"), resume(right, "bb"), left.resume("c")
churn
p resume(right, nil), resume(left, nil), left.alive?
attempt { resume(left, nil) }
attempt { resume(accumulator(""), 1) }

first, second, third = %i[first second third].map do |name|
  Fiber.new { suspend_then_yield(name) { puts "leaving #{it}" } }.tap(&:resume)
end
attempt { first.raise("raised into") }
p third.kill.alive?, second.resume(:resumed)
attempt { suspend_then_yield(:root) { puts "leaving #{it}" } }

short, long = each_label(1), each_label(3)
p long.next, short.next, long.next
attempt { short.next }

100.times { each_label(2).next }
churn
p long.next
