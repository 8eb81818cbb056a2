# Hash's iterators. While one runs, entries may be changed or deleted but not added.
class Hash
  include Enumerable

  def __yields_singly = Hash.equal?(self.class)
  def __each_element(&) = Hash.equal?(self.class) ? each(&) : __each_packed(&)

  # In one step, so that no other thread finds it being iterated.
  def __first = __walks_table ? __first_entry : super

  def __each_position
    counted = __begin_iteration
    position = -1
    yield position while (position = __position_after(position))
    self
  ensure
    __end_iteration if counted
  end

  def each(&)
    return to_enum(:each) { __size } unless block_given?
    return __each_position { |position| yield __key_at(position), __value_at(position) } if __spreads_arrays(&)

    __each_position { |position| yield [__key_at(position), __value_at(position)] }
  end
  alias each_pair each
  alias __each each

  def each_key
    return to_enum(:each_key) { __size } unless block_given?

    __each_position { |position| yield __key_at(position) }
  end

  def each_value
    return to_enum(:each_value) { __size } unless block_given?

    __each_position { |position| yield __value_at(position) }
  end

  def select(&) = block_given? ? __copy.__keep_where(true, &) : to_enum(:select) { __size }
  alias filter select
  def reject(&) = block_given? ? __copy.__keep_where(false, &) : to_enum(:reject) { __size }
  def keep_if(&) = block_given? ? __keep_where(true, &) : to_enum(:keep_if) { __size }
  def delete_if(&) = block_given? ? __keep_where(false, &) : to_enum(:delete_if) { __size }
  def select!(&) = block_given? ? (self if __size != __keep_where(true, &).__size) : to_enum(:select!) { __size }
  alias filter! select!
  def reject!(&) = block_given? ? (self if __size != __keep_where(false, &).__size) : to_enum(:reject!) { __size }

  def __keep_where(wanted)
    __check_frozen
    __each_position do |position|
      __remove_at(position) unless yield(__key_at(position), __value_at(position)) ? wanted : !wanted
    end
  end

  def transform_values(&) = block_given? ? __copy.__change_values(&) : to_enum(:transform_values) { __size }
  def transform_values!(&) = block_given? ? __change_values(&) : to_enum(:transform_values!) { __size }

  def __change_values
    __check_frozen
    __each_position { |position| __set_value_at(position, yield(__value_at(position))) }
  end

  def transform_keys(mapping = (no_mapping = true; nil))
    return no_mapping ? to_enum(:transform_keys) { __size } : __renamed_by(mapping) unless block_given?

    mapping = __to_hash(mapping) unless no_mapping
    result = {}
    __each_position do |position|
      key = __key_at(position)
      value = __value_at(position)
      result.__store(mapping&.__has_key(key) ? mapping.__lookup(key, nil) : yield(key), value)
    end
    result
  end

  def transform_keys!(mapping = (no_mapping = true; nil), &)
    return to_enum(:transform_keys!) { __size } if no_mapping && !block_given?

    __rename(no_mapping ? nil : __to_hash(mapping), &)
  end

  def to_h
    return Hash.equal?(self.class) ? self : {}.__replace(self) unless block_given?

    result = {}
    __each_position { |position| result.__store_pair(yield(__key_at(position), __value_at(position))) }
    result
  end

  def __store_pair(element)
    pair = Array.try_convert(element)
    raise TypeError, "wrong element type #{element.class} (expected array)" unless pair
    raise ArgumentError, "element has wrong array length (expected 2, was #{pair.__size})" unless pair.__size == 2

    __store(pair.__at(0), pair.__at(1))
  end

  def any?(pattern = (no_pattern = true; nil), &)
    return __size > 0 if no_pattern && !block_given?

    __warn_unused_block if !no_pattern && block_given? && __size > 0
    spreads = no_pattern && __spreads_arrays(&)
    counted = __begin_iteration
    position = -1
    while (position = __position_after(position))
      key = __key_at(position)
      value = __value_at(position)
      break if spreads ? yield(key, value) : no_pattern ? yield([key, value]) : pattern === [key, value]
    end
    position ? true : false
  ensure
    __end_iteration if counted
  end

  def flatten(depth = 1) = __pairs.flatten(__to_long(depth))
  def deconstruct_keys(_keys) = self

  def to_proc
    hash = self
    ->(key) { hash.__at(key) }
  end
end
