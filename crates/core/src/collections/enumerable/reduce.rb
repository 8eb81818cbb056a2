# Enumerable: the methods that arrive at one answer.
module Enumerable
  def inject(total = (no_first = true; nil), operator = (no_second = true; nil))
    return __inject_operator(nil, false, total) if no_second && !no_first && !block_given?
    raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if no_first && !block_given?

    unless no_second
      __warn_unused_block if block_given? && $VERBOSE
      return __inject_operator(total, true, operator)
    end
    if no_first
      __each_element { |element| total = no_first ? (no_first = false; element) : yield(total, element) }
    else
      __each_element { |element| total = yield(total, element) }
    end
    total
  end
  alias reduce inject

  def __inject_operator(total, started, operator)
    operator = __to_symbol(operator) unless Symbol === operator
    is_usual = 0.__has_public_method(operator)
    __each_element do |element|
      # A name that is written out lets the call be inlined. Integer's are sent, since a program may redefine them.
      total = case started ? (operator if is_usual) : :__first
              when :__first then element
              when :+ then total.__is_fixnum ? total.__send__(:+, element) : total + element
              when :* then total.__is_fixnum ? total.__send__(:*, element) : total * element
              else total.public_send(operator, element)
              end
      started = true
    end
    total
  end

  def sum(total = 0, &) = __sum_results(total, false, &)

  # `Array#sum` does not call an `each` that a program has defined.
  def __sum_results(total, is_array)
    lost = 0.0
    __each_of_kind(is_array) do |element|
      term = block_given? ? yield(element) : element
      if Float === total && (Float === term || Integer === term || Rational === term)
        lost += (total + term).__rounding_error(total, term)
      elsif lost != 0.0
        total += lost
        lost = 0.0
      end
      total += term
    end
    lost == 0.0 ? total : total + lost
  end

  def __each_of_kind(is_array, &) = is_array ? __each(&) : __each_element(&)

  def count(wanted = (by_block = true; nil))
    count = 0
    if !by_block
      __warn_unused_block if block_given?
      __each_element { |element| count += 1 if __equal(element, wanted) }
    elsif !block_given?
      each { count += 1; nil }
    elsif __yields_singly
      __each_element { |element| count += 1 if yield element }
    else
      each { |*element, __count| count += 1 if (__count == 1 ? yield(element) : yield(*element)); nil }
    end
    count
  end

  def find(if_none = nil, &)
    return to_enum(:find, *[if_none].compact) unless block_given?

    are_entries = __yields_entries
    each do |*element, __count|
      return element if __count == 1 && !are_entries ? yield(element) : __yield_packed(element, __count, &)
    end
    if_none&.call
  end
  alias detect find

  def find_index(wanted = (by_block = true; nil))
    return to_enum(:find_index) if by_block && !block_given?

    __warn_unused_block if !by_block && block_given?
    index = 0
    each do |*element, __count|
      return index if by_block ? (__count == 1 ? yield(element) : yield(*element)) : __equal(element, wanted)

      index += 1
      nil
    end
    nil
  end

  def include?(wanted)
    __each_element { |element| return true if __equal(element, wanted) }
    false
  end
  alias member? include?

  def any?(pattern = (no_pattern = true; nil), &) = __count_passing(pattern, no_pattern, true, 1, &) == 1
  def all?(pattern = (no_pattern = true; nil), &) = __count_passing(pattern, no_pattern, false, 1, &) == 0
  def none?(pattern = (no_pattern = true; nil), &) = __count_passing(pattern, no_pattern, true, 1, &) == 0
  def one?(pattern = (no_pattern = true; nil), &) = __count_passing(pattern, no_pattern, true, 2, &) == 1

  # How many elements pass the test (or, unless `wanted`, fail it), looking no further than `enough`.
  def __count_passing(pattern, no_pattern, wanted, enough)
    count = 0
    if no_pattern && block_given? && !__yields_singly
      each do |*element, __count|
        passes = __count == 1 ? yield(element) : yield(*element)
        break if (passes ? wanted : !wanted) && (count += 1) == enough
      end
    else
      __warn_unused_block if !no_pattern && block_given?
      scope = __scope_for(pattern) unless no_pattern
      __each_element do |element|
        passes = no_pattern ? (block_given? ? yield(element) : element) : __matches?(pattern, element, scope)
        break if (passes ? wanted : !wanted) && (count += 1) == enough
      end
    end
    count
  end
end
