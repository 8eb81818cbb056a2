# power_assert shows the value of each part of an expression. (modes: default)
require "power_assert"

list = [1, 2, 3]
check = proc do
  list.map { it * 2 }.sum + "abc".size == list.last
end
PowerAssert.start(check) do |assertion|
  assertion.yield
  puts assertion.message
end
