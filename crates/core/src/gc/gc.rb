module GC
  # Nothing moves yet, so this is a full collection.
  def self.compact
    __compact
    latest_compact_info
  end

  def self.latest_compact_info = { considered: {}, moved: {}, moved_up: {}, moved_down: {} }
end

module ObjectSpace
  def self.each_object(kind = BasicObject)
    return to_enum(:each_object, kind) unless block_given?

    __live_objects(kind).each { |object| yield object }.size
  end
end
