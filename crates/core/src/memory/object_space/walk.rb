module ObjectSpace
  def each_object(kind = BasicObject)
    return to_enum(:each_object, kind) unless block_given?

    ObjectSpace.__live_objects(kind).each { |object| yield object }.size
  end

  def _id2ref(id)
    warn "ObjectSpace._id2ref is deprecated", uplevel: 0, category: :deprecated
    id = 0.__to_integer(id)
    return id >> 1 if id.odd? && (id >> 1).__is_fixnum

    special = [nil, true, false].select { |object| object.__id__ == id }
    found = special.empty? ? ObjectSpace.__objects_with_id(id) : special
    found.fetch(0) { raise RangeError, "#{id} is not id value" }
  end
  module_function :each_object, :_id2ref

  # Each walk is over a copy, so entries may come and go meanwhile.
  class WeakMap
    include Enumerable

    def each
      __pairs.each { |key, value| yield key, value }
      self
    end
    alias each_pair each

    def each_key
      __keys.each { |key| yield key }
      self
    end

    def each_value
      __values.each { |value| yield value }
      self
    end
  end
end
