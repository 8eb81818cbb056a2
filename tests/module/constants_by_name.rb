# Constants can be read, tested, hidden and removed by name.
require_relative "../support/attempt"

module Outer
  Inner = Class.new { const_set(:SIZE, 1) }
  SECRET = 2
  private_constant :SECRET
end
p Object.const_get("Outer::Inner::SIZE"), Outer.const_defined?(:String), Outer.const_defined?(:String, false)
p Outer.constants, Outer::Inner.name, Outer.const_source_location(:Inner)
attempt { Outer::SECRET }
attempt { Outer.const_get(:lower) }
attempt { Outer.const_get("Inner::Absent") }
attempt { Outer.send(:remove_const, :Absent) }
attempt { eval("module Outer::Inner; end") }
attempt { eval("class Outer::Inner < String; end") }
attempt { Class.new(1) }
