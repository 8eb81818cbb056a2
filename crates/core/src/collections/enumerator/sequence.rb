# What `step` and `%` give without a block.
class Enumerator
  class ArithmeticSequence
    class << self
      alias __allocate allocate
      undef new

      def allocate = raise(TypeError, "allocator undefined for #{self}")

      def __new(receiver, name, arguments, keywords, first, last, stride, exclusive)
        __allocate.__wrap(receiver, name, arguments, keywords, nil).__bound(first, last, stride, exclusive)
      end
    end

    def __bound(first, last, stride, exclusive)
      @__first = first
      @__last = last
      @__stride = stride
      @__excludes_last = exclusive
      self
    end

    def begin = @__first
    def end = @__last
    def step = @__stride
    def exclude_end? = @__excludes_last

    def each(&)
      return self unless block_given?
      raise TypeError, "can't iterate from NilClass" if @__first.nil?

      @__first.__step(@__last, @__stride, @__excludes_last, &)
      self
    end

    def first(count = (only = true; nil))
      only ? (__first unless @__first.nil?) : __take([__to_long(count), 1 << 59].min)
    end

    def size = @__first.__count_steps(@__last, @__stride, @__excludes_last)

    def last(count = (only = true; 1))
      raise RangeError, "cannot get the last element of endless arithmetic sequence" if @__last.nil?

      count = __to_long(count)
      raise ArgumentError, "negative array size" if count < 0

      size = self.size
      values = (size - [count, size].min...size).map { |index| @__first + @__stride * index }
      only ? values.__at(0) : values
    end

    def __parts = [@__first, @__last, @__stride, @__excludes_last]
    def ==(other) = ArithmeticSequence === other && __parts == other.__parts
    alias === ==
    alias eql? ==
    def hash = __parts.hash

    def inspect
      receiver = Range === @__receiver ? "(#{@__receiver.inspect})" : @__receiver.inspect
      "(#{receiver}.#{@__name}#{__argument_list(@__arguments, @__keywords)})"
    end
    alias to_s inspect

    # `array[self]`
    def __slice_of(array)
      stride = __to_long(@__stride)
      low, high = (stride < 0 ? [@__last, @__first] : [@__first, @__last]).map { |bound| bound && __to_long(bound) }
      low += 1 if stride < 0 && @__excludes_last && low
      start, count = Range.new(low, high, stride > 0 && @__excludes_last).__span(array.__size)
      if stride.abs > 1 && (start.nil? || start > array.__size || count > array.__size)
        raise RangeError, "#{inspect} out of range"
      end

      return unless start && start <= array.__size

      count = array.__size - start if count > array.__size - start
      first = stride < 0 ? start + count - 1 : start
      Array.new(count.ceildiv(stride.abs)) { |place| array.__at(first + place * stride) }
    end
  end
end
