# Prepended modules, names in other encodings, dumps that would never end, and what old Rubies wrote.
require_relative "../support/attempt"
def copy(object) = Marshal.load(Marshal.dump(object))

module Loud; end
p copy([].tap { it.singleton_class.prepend(Loud) }).singleton_class.ancestors.first

module Menu; end
dish = Menu.const_set("Crêpe".encode("ISO-8859-1"), Struct.new("goût".encode("ISO-8859-1").to_sym))
p dish.name.encoding, copy([dish.new(1)] * 2).then { [it[0] == dish.new(1), it[0].equal?(it[1])] }

class Tagged
  def marshal_dump = [].tap { it.instance_variable_set(:@tag, 1) }
  def marshal_load(_) = nil
end
p copy(Tagged.new).instance_variables, copy(Range.allocate).frozen?

class Mirror
  def marshal_dump = Mirror.new
end
attempt { Marshal.dump(Mirror.new) }
attempt { Marshal.dump(Time.at(0).tap { it.instance_variable_set(:@again, it) }) }
attempt { File.open(__FILE__) { Marshal.dump(it) } }
attempt { Marshal.load("\x04\bIm\tLoud\x06:\a@aT") }
attempt { Marshal.load("\x04\be:\vStringo:\vObject\x00") }
attempt { Marshal.load("\x04\b/\t\\h\\d\x00") }
