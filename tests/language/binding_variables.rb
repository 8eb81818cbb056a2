# A Binding reads and writes its frame's variables, and keeps new ones to itself.
require_relative "../support/attempt"

def capture(a)
  b = 2
  [binding, -> { [a, b] }]
end
scope, read = capture(1)
scope.local_variable_set(:a, 10)
scope.eval("b += 1; c = 4")
p read.call, scope.local_variables.sort, scope.local_variable_get(:c), scope.receiver
p read.binding.local_variable_defined?(:c)
attempt { scope.eval("a + b + c") }
