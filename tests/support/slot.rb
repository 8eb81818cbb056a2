require "objspace"

# Where an object is, as `ObjectSpace.dump` tells it.
Slot = Data.define(:bytes, :embedded) do
  def self.of(object)
    dump = ObjectSpace.dump(object)
    new(dump[/"slot_size":(\d+)/, 1].to_i, dump.include?('"embedded":true'))
  end

  def to_s = embedded ? "embedded in #{bytes}" : "spilled"
end
