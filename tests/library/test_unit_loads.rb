# test-unit loads, and power_assert with it.
require "test/unit/assertions"
include Test::Unit::Assertions

assert_equal(2, 1 + 1)
begin
  assert_equal(3, 1 + 1)
rescue Test::Unit::AssertionFailedError => e
  puts e.message
end
