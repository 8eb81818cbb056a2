# Enumerable: the methods that gather elements or results into a collection.
#
# `each` may yield several values at once. Most methods treat those as one Array, through `__each_element`, or
# `__yield_packed` if their block gets it; a few hand them to the block as they came. A block written
# `|*element, __count|` gets an Array only for several values. What a program's `yield` gets back is nil.
# Array, Hash and Range yield singly, and so skip all that.
module Enumerable
  def __yields_singly = false
  def __each_element(&) = __each_packed(&)
  def __each_packed = each { |*element, __count| yield element; nil }

  # Whether the elements are a Hash's entries, which a block that needs two values gets as a key and a value.
  def __yields_entries = Hash === self

  # Yields no values, or several in an Array that even a lambda may take apart.
  def __yield_packed(values, count, &)
    return yield if count == 0

    __spreads_arrays(&) ? yield(values) : __yield_loosely(values, &)
  end

  # Where a Regexp must leave its match, if a program's `each` may be nearer than the caller when it is tried.
  def __scope_for(pattern) = (__caller_scope if !__yields_singly && __plain_regexp?(pattern))
  def __matches?(pattern, element, scope) = scope ? __match_in(scope, pattern, element) : pattern === element
  def __size_if_known = (size if respond_to?(:size))
  def __warn_unused_block = __warn_caller("given block not used")

  def to_a(*arguments, **keywords)
    result = []
    each(*arguments, **keywords) { |*element, __count| result.__push(element); nil }
    result
  end
  alias entries to_a

  def __elements
    result = []
    __each_element { |element| result.__push(element); nil }
    result
  end

  def map(&)
    return to_enum(:map) { __size_if_known } unless block_given?

    result = []
    if __yields_entries && (__yields_singly && __spreads_arrays(&) || __lambda_arity(&)&.>(1))
      __each_element { |key, value| result.__push(yield(key, value)) }
    elsif __yields_singly
      __each_element { |element| result.__push(yield(element)) }
    else
      each { |*__mirrored, __count| result.__push(__count == 1 ? yield(__mirrored) : yield(*__mirrored)); nil }
    end
    result
  end
  alias collect map

  def flat_map
    return to_enum(:flat_map) { __size_if_known } unless block_given?

    result = []
    if __yields_singly
      __each_element { |element| result.__push_flat(yield(element)) }
    else
      each { |*element, __count| result.__push_flat(__count == 1 ? yield(element) : yield(*element)); nil }
    end
    result
  end
  alias collect_concat flat_map

  def filter_map
    return to_enum(:filter_map) { __size_if_known } unless block_given?

    result = []
    if __yields_singly
      __each_element { |element| (mapped = yield(element)) && result.__push(mapped) }
    else
      each do |*element, __count|
        mapped = __count == 1 ? yield(element) : yield(*element)
        result.__push(mapped) if mapped
        nil
      end
    end
    result
  end

  def select(&)
    return to_enum(:select) { __size_if_known } unless block_given?

    result = []
    each do |*element, __count|
      result.__push(element) if __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      nil
    end
    result
  end
  alias filter select
  alias find_all select

  def reject(&)
    return to_enum(:reject) { __size_if_known } unless block_given?

    result = []
    each do |*element, __count|
      result.__push(element) unless __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      nil
    end
    result
  end

  def compact
    result = []
    __each_element { |element| result.__push(element) unless nil.equal?(element) }
    result
  end

  def grep(pattern, &) = __grep(pattern, true, &)
  def grep_v(pattern, &) = __grep(pattern, false, &)

  def __grep(pattern, wanted, &)
    result = []
    is_regexp = Regexp === pattern && __plain_regexp?(pattern)
    leaves_last_match = is_regexp && !block_given?
    scope = __scope_for(pattern) if is_regexp && block_given?
    each do |*element, __count|
      text = Symbol === element ? element : String.try_convert(element) if leaves_last_match
      matches = leaves_last_match ? pattern.match?(text) : __matches?(pattern, element, scope)
      next unless matches ? wanted : !wanted

      element = __count == 1 ? yield(element) : __yield_packed(element, __count, &) if block_given?
      result.__push(element)
      nil
    end
    result
  end

  def partition(&)
    return to_enum(:partition) { __size_if_known } unless block_given?

    chosen = []
    others = []
    each do |*element, __count|
      is_chosen = __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      (is_chosen ? chosen : others).__push(element)
      nil
    end
    [chosen, others]
  end

  def group_by(&)
    return to_enum(:group_by) { __size_if_known } unless block_given?

    groups = {}
    each do |*element, __count|
      key = __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      (groups.__at(key) || groups.__store(key, [])).__push(element)
      nil
    end
    groups
  end

  def tally(counts = {})
    counts = __to_hash(counts)
    counts.__check_frozen
    __each_element do |element|
      count = counts.__lookup(element, 0)
      raise TypeError, "wrong argument type #{count.class} (expected Integer)" unless Integer === count

      counts.__store(element, count + 1)
    end
    counts
  end

  def to_h(*arguments)
    result = {}
    each(*arguments) do |*element, __count|
      result.__store_pair(block_given? ? (__count == 1 ? yield(element) : yield(*element)) : element)
      nil
    end
    result
  end

  def to_set(klass = (plain = true; Set), *arguments, &)
    __warn_caller("passing arguments to Enumerable#to_set is deprecated") unless plain
    klass.new(self, *arguments, &)
  end

  def uniq
    seen = {}
    each do |*element, __count|
      key = block_given? ? (__count == 1 ? yield(element) : yield(*element)) : element
      seen.__store(key, element) unless seen.__has_key(key)
      nil
    end
    seen.values
  end

  def first(count = (only = true; nil)) = only ? __first : __take(count)

  def __first
    first = nil
    each { |*element, __count| first = element; break } # rubocop:disable Lint/UnreachableLoop
    first
  end

  def take(count) = __take(count)

  def __take(count)
    count = __to_long(count)
    raise ArgumentError, "attempt to take negative size" if count < 0
    raise ArgumentError, "array size too big" if count >= 1 << 60

    result = []
    __each_element { |element| break if result.__push(element).__size == count } if count > 0
    result
  end

  def take_while
    return to_enum(:take_while) unless block_given?

    result = []
    each do |*element, __count|
      break unless __count == 1 ? yield(element) : yield(*element)

      result.__push(element)
      nil
    end
    result
  end

  def drop(count)
    count = __to_long(count)
    raise ArgumentError, "attempt to drop negative size" if count < 0

    result = []
    __each_element { |element| count > 0 ? count -= 1 : result.__push(element) }
    result
  end

  def drop_while(&)
    return to_enum(:drop_while) unless block_given?

    result = []
    each do |*element, __count|
      is_dropped = result.empty? && (__count == 1 ? yield(element) : __yield_packed(element, __count, &))
      result.__push(element) unless is_dropped
      nil
    end
    result
  end

  def zip(*others, &)
    sources = __zip_sources(others)
    result = [] unless block_given?
    index = -1
    __each_element do |element|
      row = __zip_row(element, sources, index += 1)
      result ? result.__push(row) : others.empty? ? yield(element) : __yield_packed(row, row.__size, &)
    end
    result
  end

  # All Arrays, or else all Enumerators.
  def __zip_sources(others)
    arrays = others.map { |other| Array.try_convert(other) || break }
    arrays || others.map do |other|
      raise TypeError, "wrong argument type #{other.class} (must respond to :each)" unless other.respond_to?(:each)

      other.to_enum(:each)
    end
  end

  def __zip_row(element, sources, index)
    row = [element]
    sources.each_with_index do |source, place|
      row.__push(Array === source ? source.__at(index) : source.next)
    rescue StopIteration
      sources.__store(place, [])
      row.__push(nil)
    end
    row
  end
end

class Array
  def __push_flat(value)
    values = Array.try_convert(value)
    values ? concat(values) : __push(value)
  end
end
