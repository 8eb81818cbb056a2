# Walking a Range: forwards, backwards, in steps and by bisection.
class Range
  include Enumerable

  def __yields_singly = Range.equal?(self.class)
  def __each_element(&) = Range.equal?(self.class) ? each(&) : __each_packed(&)

  def each(&)
    return to_enum(:each) { size } unless block_given?

    value = @__begin
    last = @__end
    return __each_successor(&) unless value.__is_fixnum && last.__is_fixnum

    last -= 1 if @__exclusive
    while value <= last
      yield value
      value += 1
    end
    self
  end

  def __each_successor(&)
    value = @__begin
    last = @__end
    if Symbol === value && Symbol === last
      value.to_s.__upto(last.to_s, @__exclusive) { |name| yield name.to_sym }
    elsif (text = String.try_convert(value)) && !last.nil?
      text.__upto(last, @__exclusive, &)
    else
      value = text || value
      __check_iterable(value)
      while (relation = last.nil? ? -1 : __relation(value, last)) < 0
        yield value
        value = value.succ
      end
      yield value if relation == 0 && !@__exclusive
    end
    self
  end

  def reverse_each
    return to_enum(:reverse_each) { __reverse_size } unless block_given?
    raise TypeError, "can't iterate from #{@__end.class}" if @__end.nil?
    return super unless __ends_in_integers

    first = @__begin
    value = __past_end - 1
    while first.nil? || value >= first
      yield value
      value -= 1
    end
    self
  end

  def __reverse_size
    return Float::INFINITY if @__begin.nil? && Integer === @__end
    if @__end.nil? || @__begin.nil? || (Integer === @__begin ? !(Numeric === @__end) : !@__begin.respond_to?(:succ))
      raise TypeError, "can't iterate from #{@__end.class}"
    end

    size
  end

  def to_a
    raise RangeError, "cannot convert endless range to an array" if @__end.nil?

    @__begin.__is_fixnum && @__end.__is_fixnum && __yields_singly ? __integers(@__begin, __past_end) : super
  end
  alias entries to_a

  def to_set(...)
    raise RangeError, "cannot convert endless range to a set" if @__end.nil?

    super
  end

  def step(stride = (no_stride = true; 1), &) = __step(:step, stride, no_stride, &)
  def %(other, &) = __step(:%, other, false, &)

  def __step(name, stride, no_stride, &)
    first = @__begin
    last = @__end
    if block_given? && first.__is_fixnum && stride.__is_fixnum && stride != 0 && last.__is_fixnum
      first.__step(last, stride, @__exclusive, &)
      return self
    end
    numeric = (Numeric === first && (last.nil? || Numeric === last)) || (first.nil? && Numeric === last)
    textual = String === first || Symbol === first
    raise ArgumentError, "step is required for non-numeric ranges" if no_stride && !numeric && !textual
    raise ArgumentError, "step can't be 0" if (Numeric === first || textual) && stride == 0

    arguments = no_stride ? [] : [stride]
    if numeric && Numeric === stride && !block_given?
      return Enumerator::ArithmeticSequence.__new(self, name, arguments, {}, first, last, stride, @__exclusive)
    end
    if first.nil?
      raise ArgumentError, "#step #{block_given? ? "iteration for" : "for non-numeric"} beginless ranges is meaningless"
    end
    return to_enum(name, *arguments) unless block_given?

    if numeric && Numeric === stride
      first.__step(last, stride, @__exclusive, &)
    elsif textual && stride.__is_fixnum
      __step_successors(stride, &)
    else
      __step_by_addition(stride, &)
    end
    self
  end

  def __step_successors(stride)
    index = -1
    __each_successor { |value| yield value if stride < 0 ? (index += 1) == 0 : (index += 1) % stride == 0 }
  end

  def __step_by_addition(stride)
    value = @__begin
    last = @__end
    direction = last.nil? ? -1 : __relation(value, last)
    return if direction != 0 && !last.nil? && direction != __relation(value, value + stride)

    while (relation = last.nil? ? -1 : __relation(value, last)) == (direction > 0 ? 1 : -1)
      yield value
      value += stride
    end
    yield value if relation == 0 && !@__exclusive
  end

  def bsearch(&)
    first = @__begin
    last = @__end
    in_floats = Float === first || Float === last
    in_integers = __ends_in_integers || (Integer === first && last.nil?)
    raise TypeError, "can't do binary search for #{first.class}" unless in_floats || in_integers
    return to_enum(:bsearch) unless block_given?

    if in_floats
      low = (first.nil? ? -Float::INFINITY : Float(first)).__rank
      high = (last.nil? ? Float::INFINITY : Float(last)).__rank + (@__exclusive ? 0 : 1)
      rank = low.__bisect(high) { |middle| yield Float.__with_rank(middle) }
      Float.__with_rank(rank) if rank
    elsif first && last
      first.__bisect(__past_end, &)
    elsif first
      reach = 1
      reach *= 2 while reach.__bisection_hint(yield(first + reach)) > 0
      first.__bisect(first + reach + 1, &)
    else
      reach = 1
      reach *= 2 while reach.__bisection_hint(yield(last - reach)) < 0
      (last - reach).__bisect(__past_end, &)
    end
  end
end

class Integer
  # Binary search from self up to, but not including, `high`.
  def __bisect(high)
    low = self
    found = nil
    while low < high
      middle = low + (high - low) / 2
      answer = yield middle
      hint = __bisection_hint(answer)
      return middle if hint == 0

      found = middle if true == answer
      hint < 0 ? high = middle : low = middle + 1
    end
    found
  end

  # Negative to look lower, positive to look higher, and zero for a hit.
  def __bisection_hint(answer)
    return 1 unless answer
    return -1 if true == answer
    return __order(answer, 0) if Numeric === answer

    raise TypeError, "wrong argument type #{answer.class} (must be numeric, true, false or nil)"
  end
end
