# Enumerable: other ways through the elements, and cutting them into runs.
module Enumerable
  def each_with_index(*arguments)
    return to_enum(:each_with_index, *arguments) { __size_if_known } unless block_given?

    index = -1
    if arguments.empty?
      each { |*element, __count| yield element, index += 1 }
    else
      each(*arguments) { |*element, __count| yield element, index += 1 }
    end
    self
  end

  def each_with_object(memo)
    return to_enum(:each_with_object, memo) { __size_if_known } unless block_given?

    each { |*element, __count| yield element, memo }
    memo
  end

  def each_entry(*arguments, &)
    return to_enum(:each_entry, *arguments) { __size_if_known } unless block_given?

    each(*arguments) { |*element, __count| __count == 1 ? yield(element) : __yield_packed(element, __count, &); nil }
    self
  end

  def reverse_each(*arguments, &)
    return to_enum(:reverse_each, *arguments) { __size_if_known } unless block_given?

    elements = []
    each(*arguments) { |*element, __count| elements.__push(element); nil }
    elements.reverse_each(&)
    self
  end

  def each_slice(width, &)
    width = __to_long(width)
    raise ArgumentError, "invalid slice size" if width <= 0
    return to_enum(:each_slice, width) { __derived_size { |size| (size + width - 1).div(width) } } unless block_given?

    is_reusable = __spreads_arrays(&)
    slice = []
    __each_element do |element|
      next if slice.__push(element).__size < width

      full = slice
      slice = [] unless is_reusable
      yield full
      slice.clear if is_reusable
    end
    yield slice unless slice.empty?
    self
  end

  def each_cons(width, &)
    width = __to_long(width)
    raise ArgumentError, "invalid size" if width <= 0
    return to_enum(:each_cons, width) { __derived_size { |size| [size - width + 1, 0].max } } unless block_given?

    is_reusable = __spreads_arrays(&)
    window = []
    __each_element do |element|
      window.shift if window.__size == width
      yield(is_reusable ? window : window.__copy) if window.__push(element).__size == width
    end
    self
  end

  # The block's answer for the size, unless that is unknown or infinite.
  def __derived_size
    size = __size_if_known
    size.nil? || Float::INFINITY == size ? size : yield(size)
  end

  def cycle(count = nil, &)
    return to_enum(:cycle, *[count].compact) { __cycle_size(__size_if_known, count) } unless block_given?
    return if !count.nil? && (count = __to_long(count)) <= 0

    seen = []
    counts = []
    each do |*element, __count|
      seen.__push(element)
      counts.__push(__count)
      __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      nil
    end
    until seen.empty? || (count && (count -= 1) == 0)
      seen.each_with_index do |element, index|
        counts.__at(index) == 1 ? yield(element) : __yield_packed(element, counts.__at(index), &)
      end
    end
  end

  def __cycle_size(size, count)
    return if size.nil?
    return size == 0 ? size : Float::INFINITY if count.nil?

    (count = __to_long(count)) > 0 ? size * count : 0
  end

  def chunk(&key_of)
    return to_enum(:chunk) { __size_if_known } unless key_of

    Enumerator.new do |yielder|
      run = run_key = nil
      __each_element do |element|
        key = key_of.call(element)
        is_separator = nil.equal?(key) || :_separator == key
        if Symbol === key && key.start_with?("_") && !is_separator && :_alone != key
          raise "symbols beginning with an underscore are reserved"
        end
        next run.__push(element) if run && !is_separator && :_alone != key && __equal(run_key, key)

        yielder << [run_key, run] if run
        run_key = key
        run = is_separator ? nil : [element]
      end
      yielder << [run_key, run] if run
      nil
    end
  end

  def slice_when(&splits)
    raise ArgumentError, "tried to create Proc object without a block" unless splits

    __runs { |run, element| run && splits.call(run.__at(-1), element) }
  end

  def chunk_while(&joins)
    raise ArgumentError, "tried to create Proc object without a block" unless joins

    __runs { |run, element| run && !joins.call(run.__at(-1), element) }
  end

  def slice_before(*pattern, &test)
    raise ArgumentError, "wrong number of arguments (given #{pattern.size}, expected 0)" if test && !pattern.empty?
    unless test || pattern.size == 1
      raise ArgumentError, "wrong number of arguments (given #{pattern.size}, expected 1)"
    end

    __runs { |_, element| test ? test.call(element) : __matches_later?(pattern.__at(0), element) }
  end

  def slice_after(*pattern, &test)
    raise ArgumentError, "both pattern and block are given" if test && !pattern.empty?
    unless test || pattern.size == 1
      raise ArgumentError, "wrong number of arguments (given #{pattern.size}, expected 1)"
    end

    Enumerator.new do |yielder|
      run = []
      __each_element do |element|
        run.__push(element)
        next unless test ? test.call(element) : __matches_later?(pattern.__at(0), element)

        yielder << run
        run = []
      end
      yielder << run unless run.empty?
      nil
    end
  end

  # Whoever gave the pattern is no longer the caller, so a Regexp leaves no match.
  def __matches_later?(pattern, element)
    __plain_regexp?(pattern) ? __match_in(nil, pattern, element) : pattern === element
  end

  # An Enumerator of runs. The block gets the run so far, or nil, and tells whether the element starts another.
  def __runs(&starts_run)
    Enumerator.new do |yielder|
      run = nil
      __each_element do |element|
        if starts_run.call(run, element) && run
          yielder << run
          run = nil
        end
        (run ||= []).__push(element)
      end
      yielder << run if run
      nil
    end
  end

  def chain(*others) = Enumerator::Chain.new(self, *others)
  def lazy = Enumerator::Lazy.__over(self, nil, [], {}, -> { __size_if_known })
end
