# A Set is the keys of a hidden Hash.
class Set
  include Enumerable

  def self.[](*elements) = allocate.__adopt({}).merge(elements)

  def initialize(elements = nil)
    @__table = {}
    return if elements.nil?

    block_given? ? __each_of(elements) { |element| __table.__add_member(yield(element)) } : __add_all(elements, __table)
  end

  def initialize_copy(original)
    __check_frozen
    @__table = original.__table.__copy
    self
  end

  def __table = @__table || (frozen? ? {} : @__table = {})

  # Marshal's format has a Set as an object that keeps a Hash in `@hash`.
  def __marshalled_table = __table.__copy.transform_values! { true }.tap { |table| table.default = false }

  def __restore_table(table)
    raise ArgumentError, "dump format error" unless Hash === table

    @__table = table.__copy.tap { |copy| copy.default = nil }
  end

  def __writable
    __check_frozen
    __table
  end

  def __require_enumerable(elements)
    return if elements.respond_to?(:each_entry) || elements.respond_to?(:each)

    raise ArgumentError, "value must be enumerable"
  end

  def __each_of(elements, &)
    __require_enumerable(elements)
    elements.respond_to?(:each_entry) ? elements.each_entry(&) : elements.each(&)
  end

  # What the table's own methods can read: an Array, or a Set's table. Nil for any other collection.
  def __listed(elements) = Set === elements ? elements.__table : (elements if Array === elements)

  # The same, where an Array subclass's own `each` counts.
  def __listed_plainly(elements) = (__listed(elements) unless Array === elements && !elements.__yields_singly)

  def __add_all(elements, table)
    listed = __listed(elements)
    listed ? table.__add_members(listed) : __each_of(elements) { |element| table.__add_member(element) }
    table
  end

  def size = __table.__size
  alias length size
  def empty? = __table.empty?
  def include?(element) = __table.__has_key(element)
  alias member? include?
  alias === include?
  def to_a = __table.__keys
  def join(separator = nil) = __table.__keys.join(separator)
  def to_set(*arguments, &) = instance_of?(Set) && arguments.empty? && !block_given? ? self : super

  def each(&)
    return to_enum(:each) { size } unless block_given?

    __table.each_key(&)
    self
  end
  alias __each each

  def __yields_singly = Set.equal?(self.class)
  def __each_element(&) = Set.equal?(self.class) ? each(&) : __each_packed(&)
  def __first = __walks_table ? __table.__first_entry&.__at(0) : super

  def add(element)
    __writable.__add_member(element)
    self
  end
  alias << add

  def add?(element) = (self if __writable.__add_member(element))

  def delete(element)
    __writable.__delete(element)
    self
  end

  def delete?(element) = (self if __writable.__delete(element))

  def clear
    __writable.__clear
    self
  end

  def merge(*sources, **nil)
    raise "cannot add to set during iteration" if __writable.__is_iterating

    sources.each { |source| __add_all(source, __table) }
    self
  end

  def subtract(elements)
    table = __writable
    listed = __listed_plainly(elements)
    listed ? table.__delete_members(listed) : __each_of(elements) { |element| table.__delete(element) }
    self
  end

  def replace(elements)
    raise "cannot replace set during iteration" if __writable.__is_iterating

    __table.__replace(Set === elements ? elements.__table : __add_all(elements, __table.__empty_like))
    self
  end

  def compare_by_identity
    __writable.compare_by_identity unless compare_by_identity?
    self
  end

  def compare_by_identity? = __table.compare_by_identity?

  def reset
    raise "reset during iteration" if __writable.__is_iterating

    __table.rehash
    self
  end

  def __adopt(table)
    @__table = table
    self
  end

  def delete_if
    return to_enum(:delete_if) { size } unless block_given?

    __writable.delete_if { |element, _| yield element }
    self
  end

  def keep_if
    return to_enum(:keep_if) { size } unless block_given?

    __writable.keep_if { |element, _| yield element }
    self
  end

  def reject!(&) = block_given? ? (self if size != delete_if(&).size) : to_enum(:reject!) { size }
  def select!(&) = block_given? ? (self if size != keep_if(&).size) : to_enum(:select!) { size }
  alias filter! select!

  def collect!(&) = block_given? ? replace(Set.new(__writable.__keys.map(&))) : to_enum(:collect!) { size }
  alias map! collect!

  def flatten
    table = {}
    __each_flat([]) { |element| table.__add_member(element) }
    self.class.allocate.__adopt(table)
  end

  def flatten! = (replace(flatten) if to_a.any?(Set))

  def __each_flat(parents, &)
    raise ArgumentError, "tried to flatten recursive Set" if parents.any? { |parent| parent.equal?(self) }

    to_a.each { |element| Set === element ? element.__each_flat(parents + [self], &) : yield(element) }
  end

  def inspect = __unless_recursing(:inspect, "#{self.class}[...]") { "#{self.class}#{__table.__keys.inspect}" }
  alias to_s inspect
end
