# Choosing an Array's elements with a block.
class Array
  def select
    return to_enum(:select) { __size } unless block_given?

    result = []
    index = 0
    while index < __size
      element = __at(index)
      result.__push(element) if yield element
      index += 1
    end
    result
  end
  alias filter select

  def reject
    return to_enum(:reject) { __size } unless block_given?

    result = []
    index = 0
    while index < __size
      element = __at(index)
      result.__push(element) unless yield element
      index += 1
    end
    result
  end

  def select!(&) = block_given? ? __keep_where(true, &) : to_enum(:select!) { __size }
  alias filter! select!
  def reject!(&) = block_given? ? __keep_where(false, &) : to_enum(:reject!) { __size }
  def keep_if(&) = block_given? ? __keep_where(true, &) || self : to_enum(:keep_if) { __size }
  def delete_if(&) = block_given? ? __keep_where(false, &) || self : to_enum(:delete_if) { __size }

  # Nil if nothing was removed. If the block leaves early, the elements it has not judged stay.
  def __keep_where(wanted)
    __check_frozen
    index = kept = 0
    begin
      while index < __size
        element = __at(index)
        if yield(element) ? wanted : !wanted
          __store(kept, element) if kept < index
          kept += 1
        end
        index += 1
      end
    ensure
      __close_gap(kept, index) if kept < index
    end
    self if kept < index
  end

  def take_while(&) = block_given? ? __take(__count_leading(&)) : to_enum(:take_while)
  def drop_while(&) = block_given? ? __drop(__count_leading(&)) : to_enum(:drop_while)

  def __count_leading
    index = 0
    index += 1 while index < __size && yield(__at(index))
    index
  end

  def __first_index
    index = 0
    while index < __size
      return index if yield __at(index)

      index += 1
    end
  end

  def __last_index
    index = __size
    while index > 0
      index -= 1
      return index if yield __at(index)

      index = __size if index > __size
    end
  end

  def index(wanted = (by_block = true; nil), &)
    return block_given? ? __first_index(&) : to_enum(:index) if by_block

    __warn_unused_block if block_given?
    __index(wanted)
  end
  alias find_index index

  def rindex(wanted = (by_block = true; nil), &)
    return block_given? ? __last_index(&) : to_enum(:rindex) if by_block

    __warn_unused_block if block_given?
    __rindex(wanted)
  end

  def find(if_none = nil)
    return to_enum(:find, *[if_none].compact) unless block_given?

    __first_index { |element| return element if yield element }
    if_none&.call
  end
  alias detect find

  def rfind(if_none = nil)
    return to_enum(:rfind, *[if_none].compact) unless block_given?

    __last_index { |element| return element if yield element }
    if_none&.call
  end

  def count(wanted = (by_block = true; nil))
    unless by_block
      __warn_unused_block if block_given?
      return __count(wanted)
    end
    return __size unless block_given?

    index = count = 0
    while index < __size
      count += 1 if yield __at(index)
      index += 1
    end
    count
  end

  def any?(pattern = (no_pattern = true; nil), &) = __count_matches(pattern, no_pattern, true, 1, &) == 1
  def all?(pattern = (no_pattern = true; nil), &) = __count_matches(pattern, no_pattern, false, 1, &) == 0
  def none?(pattern = (no_pattern = true; nil), &) = __count_matches(pattern, no_pattern, true, 1, &) == 0
  def one?(pattern = (no_pattern = true; nil), &) = __count_matches(pattern, no_pattern, true, 2, &) == 1

  # How many elements pass the test (or, unless `wanted`, fail it), looking no further than `enough`.
  def __count_matches(pattern, no_pattern, wanted, enough)
    return __size == 0 ? 0 : __count_truthy(wanted, enough) if no_pattern && !block_given?

    __warn_unused_block if !no_pattern && block_given? && __size > 0
    index = count = 0
    while index < __size && count < enough
      element = __at(index)
      passes = no_pattern ? yield(element) : pattern === element
      count += 1 if passes ? wanted : !wanted
      index += 1
    end
    count
  end

  def bsearch(&)
    return to_enum(:bsearch) unless block_given?

    index = bsearch_index(&)
    __at(index) if index
  end

  def bsearch_index
    return to_enum(:bsearch_index) unless block_given?

    0.__bisect(__size) { |index| yield __at(index) }
  end
end
