module ObjectSpace
  def each_object(kind = BasicObject)
    return to_enum(:each_object, kind) unless block_given?

    ObjectSpace.__live_objects(kind).each { |object| yield object }.size
  end

  module_function :each_object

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
