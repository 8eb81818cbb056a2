# Array's iterators. Each reads the length afresh at every step, as the block may change it.
class Array
  include Enumerable

  def initialize(size = (empty = true; 0), filler = (no_filler = true; nil))
    __warn_caller("given block not used") if empty && block_given? && $VERBOSE
    count = __prepare(size, filler, !no_filler, block_given?)
    index = 0
    while index < count
      __store(index, yield(index))
      index += 1
    end
    self
  end

  def __yields_singly = Array.equal?(self.class)
  def __each_element(&) = Array.equal?(self.class) ? each(&) : __each_packed(&)

  def each
    return to_enum(:each) { __size } unless block_given?

    index = 0
    while index < __size
      yield __at(index)
      index += 1
    end
    self
  end

  alias __each each

  def each_index
    return to_enum(:each_index) { __size } unless block_given?

    index = 0
    while index < __size
      yield index
      index += 1
    end
    self
  end

  def reverse_each
    return to_enum(:reverse_each) { __size } unless block_given?

    index = __size
    while index > 0
      index -= 1
      yield __at(index)
      index = __size if index > __size
    end
    self
  end

  def cycle(count = nil)
    return to_enum(:cycle, *[count].compact) { __size == 0 ? 0 : __cycle_size(__size, count) } unless block_given?

    count = __to_long(count) unless count.nil?
    while __size > 0 && (count.nil? || (count -= 1) >= 0)
      index = 0
      while index < __size
        yield __at(index)
        index += 1
      end
    end
  end

  def map
    return to_enum(:map) { __size } unless block_given?

    result = __empty_like
    index = 0
    while index < __size
      result.__push(yield(__at(index)))
      index += 1
    end
    result
  end
  alias collect map

  def map!
    return to_enum(:map!) { __size } unless block_given?

    __check_frozen
    index = 0
    while index < __size
      __store(index, yield(__at(index)))
      index += 1
    end
    self
  end
  alias collect! map!

  def to_h(&)
    # Without a block, no other thread's change may show.
    elements = block_given? ? self : __copy
    is_lambda = block_given? && __lambda_arity(&)
    result = {}
    index = 0
    while index < elements.__size
      element = elements.__at(index)
      element = is_lambda ? __yield_loosely(element, &) : yield(element) if block_given?
      pair = Array.try_convert(element)
      raise TypeError, "wrong element type #{element.class} at #{index} (expected array)" unless pair
      raise ArgumentError, "wrong array length at #{index} (expected 2, was #{pair.__size})" unless pair.__size == 2

      result.__store(pair.__at(0), pair.__at(1))
      index += 1
    end
    result
  end

  def sum(total = 0, &) = block_given? ? __sum_results(total, true, &) : __sum(total)

  def sort_by!(&)
    return to_enum(:sort_by!) { __size } unless block_given?

    __check_frozen
    __size > 1 ? __replace(sort_by(&)) : self
  end

  def __warn_of_default_separator = (__warn_caller("$, is set to non-nil value") if Warning[:deprecated])

  def __zip_column(source)
    raise TypeError, "wrong argument type #{source.class} (must respond to :each)" unless source.respond_to?(:each)

    column = []
    return column if __size == 0

    source.each { |*element, __count| break if column.__push(element).__size >= __size }
    column
  end
end
