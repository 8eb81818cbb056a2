# Probe: prints where a String, an Array and an instance of some hundred bytes keep their contents.
require "objspace"

Wide = Struct.new(*("a".."z").map(&:to_sym))
places = ["x" * 200, [0] * 26, Wide.new].map do |object|
  dump = ObjectSpace.dump(object)
  dump.include?('"embedded":true') ? "embedded" : "spilled from #{dump[/"slot_size":(\d+)/, 1]}"
end
puts places.uniq
