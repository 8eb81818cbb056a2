# A lambda checks its arguments as a method does; a proc pads and drops them.
require_relative "../support/attempt"

def give(*values) = yield(*values)
strict = ->(a, b) { [a, b] }
loose = proc { |a, b| [a, b] }
[[1], [1, 2], [1, 2, 3], [[1, 2]]].each do |values|
  attempt { strict.call(*values) }
  attempt { give(*values, &strict) }
  attempt { loose.call(*values) }
end
p strict.lambda?, loose.lambda?, proc(&strict).equal?(strict)
