# What a Range's ends tell without iterating: equality, coverage, extremes and text.
class Range
  def ==(other)
    return __ends_equal(other) unless @__begin.__is_fixnum && @__end.__is_fixnum

    Range === other && @__begin == other.begin && @__end == other.end && @__exclusive == other.exclude_end?
  end

  def hash = [@__begin, @__end, @__exclusive].hash

  def to_s = __narrowed("#{@__begin}#{__dots}#{@__end}")

  def inspect
    __unless_recursing(:inspect, "(... #{__dots} ...)") do
      unbounded = @__begin.nil? && @__end.nil?
      first = @__begin.inspect if unbounded || !@__begin.nil?
      __narrowed("#{first}#{__dots}#{@__end.inspect if unbounded || !@__end.nil?}")
    end
  end

  # The text is in the encoding of the first end's own, which for a number or a Symbol is US-ASCII.
  def __narrowed(text) = String === @__begin ? text : text.__narrow

  def __dots = @__exclusive ? "..." : ".."

  # The sign of `left <=> right`, or 2, which is after everything, if they have no order.
  def __relation(left, right)
    answer = left <=> right
    answer.nil? ? 2 : __sign_of_answer(answer, left, right)
  end

  def __covers(value)
    first = @__begin
    last = @__end
    if value.__is_fixnum && first.__is_fixnum && last.__is_fixnum
      return first <= value && (@__exclusive ? value < last : value <= last)
    end

    (first.nil? || __relation(first, value) <= 0) && (last.nil? || __relation(value, last) <= (@__exclusive ? -1 : 0))
  end

  def ===(value) = __covers(value)
  def cover?(value) = Range === value ? __covers_range(value) : __covers(value)

  def __covers_range(inner)
    first = inner.begin
    last = inner.end
    return false if (last.nil? && !@__end.nil?) || (first.nil? && !@__begin.nil?) || inner.__is_void
    return false unless first.nil? || __covers(first)
    return !last.nil? || !@__exclusive || inner.exclude_end? if @__end.nil?

    relation = __relation(@__end, last)
    return false if relation == 2
    return relation > 0 if @__exclusive && !inner.exclude_end?
    return relation >= 0 if relation >= 0 || @__exclusive || !inner.exclude_end?

    greatest = begin inner.max; rescue TypeError then nil end
    !greatest.nil? && __relation(@__end, greatest) >= 0
  end

  def __is_void = __nothing_between(@__begin, @__end, @__exclusive)

  def __nothing_between(first, last, exclusive)
    !first.nil? && !last.nil? && __relation(first, last) > (exclusive ? -1 : 0)
  end

  def overlap?(other)
    raise TypeError, "wrong argument type #{other.class} (expected Range)" unless Range === other
    return false if __nothing_between(@__begin, other.end, other.exclude_end?)
    return false if __nothing_between(other.begin, @__end, @__exclusive)

    ours, theirs = @__begin.nil? && other.begin.nil? ? [@__end, other.end] : [@__begin, other.begin]
    (ours.nil? || theirs.nil? || __relation(ours, theirs) != 2) && !__is_void && !other.__is_void
  end

  def include?(value)
    return __covers(value) if __is_linear(@__begin) || __is_linear(@__end)
    return true if @__begin.nil? && @__end.nil? && __is_linear(value)
    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if @__begin.nil? || @__end.nil?
    return super unless String === @__begin && String === @__end

    value = String.try_convert(value)
    return false unless value
    return value.bytesize == 1 && __covers(value) if @__begin.bytesize == 1 && @__end.bytesize == 1

    super(value)
  end
  alias member? include?

  def __is_linear(bound) = Numeric === bound || Time === bound || Integer.try_convert(bound)

  def first(count = (only = true; nil))
    raise RangeError, "cannot get the first element of beginless range" if @__begin.nil?
    return @__begin if only

    count = __to_long(count)
    raise ArgumentError, "negative array size (or size too big)" if count < 0
    raise ArgumentError, "array size too big" if count >= 1 << 60

    result = []
    each { |element| break if result.__size == count || result.__push(element).__size == count }
    result
  end

  def last(count = (only = true; nil))
    raise RangeError, "cannot get the last element of endless range" if @__end.nil?
    return @__end if only
    return __elements.last(count) unless __ends_in_integers && __has_core_each

    count = __to_long(count)
    raise ArgumentError, "negative array size" if count < 0

    first = __past_end - count
    ((@__begin && @__begin > first ? @__begin : first)...__past_end).to_a
  end

  def __ends_in_integers = Integer === @__end && (@__begin.nil? || Integer === @__begin)
  def __past_end = @__exclusive ? @__end : @__end + 1

  def min(count = (only = true; nil))
    raise RangeError, "cannot get the minimum of beginless range" if @__begin.nil?

    if block_given?
      raise RangeError, "cannot get the minimum of endless range with custom comparison method" if @__end.nil?

      return super(count)
    end
    return first(count) unless only

    @__begin if @__end.nil? || __order(@__begin, @__end) <= (@__exclusive ? -1 : 0)
  end

  def max(count = (only = true; nil))
    raise RangeError, "cannot get the maximum of endless range" if @__end.nil?

    if block_given? || !only || (@__exclusive && !(Numeric === @__end))
      return reverse_each.first(count) if !block_given? && !count.nil? && __ends_in_integers
      if @__begin.nil? && (block_given? || only)
        raise RangeError, "cannot get the maximum of beginless range with custom comparison method"
      end

      return super(count)
    end
    order = @__begin.nil? ? -1 : __order(@__begin, @__end)
    return if order > 0
    return @__end unless @__exclusive
    raise TypeError, "cannot exclude non Integer end value" unless Integer === @__end
    return if order == 0
    unless @__begin.nil? || Integer === @__begin
      raise TypeError, "cannot exclude end value with non Integer begin value"
    end

    @__end - 1
  end

  def minmax = block_given? ? super : [min, max]

  def size
    if Integer === @__begin
      @__begin.__count_steps(@__end, 1, @__exclusive) if @__end.nil? || Numeric === @__end
    else
      __check_iterable(@__begin)
    end
  end

  def __check_iterable(start)
    raise TypeError, "can't iterate from #{start.class}" unless start.respond_to?(:succ)
  end

  def count(*arguments)
    return super if block_given? || !arguments.empty?
    return Float::INFINITY if @__begin.nil? || @__end.nil?

    Integer === @__begin && Integer === @__end ? @__begin.__count_steps(@__end, 1, @__exclusive) : super
  end

  def sum(total = 0)
    return super if block_given? || !(Integer === @__begin && Integer === @__end && Integer === total)

    total + @__begin.__count_steps(@__end, 1, @__exclusive) * (@__begin + __past_end - 1) / 2
  end
end
