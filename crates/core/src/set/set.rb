# A Set is the keys of a hidden Hash.
class Set
  include Enumerable

  def self.[](*elements) = new(elements)

  def initialize(elements = nil)
    @__table = {}
    return if elements.nil?

    block_given? ? __each_of(elements) { |element| add(yield(element)) } : merge(elements)
  end

  def initialize_copy(original)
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

  def __each_of(elements, &)
    return elements.each_entry(&) if elements.respond_to?(:each_entry)
    raise ArgumentError, "value must be enumerable" unless elements.respond_to?(:each)

    elements.each(&)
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

  def __yields_singly = Set.equal?(self.class)
  def __each_element(&) = Set.equal?(self.class) ? each(&) : __each_packed(&)

  def add(element)
    table = __writable
    raise "can't add a new item into set during iteration" if table.__is_iterating && !table.__has_key(element)

    table.__store(element, true)
    self
  end
  alias << add

  def add?(element) = (add(element) unless __writable.__has_key(element))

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

    sources.each do |source|
      Set === source ? __table.update(source.__table) : __each_of(source) { |element| __table.__store(element, true) }
    end
    self
  end

  def subtract(elements)
    table = __writable
    __each_of(elements) { |element| table.__delete(element) }
    self
  end

  def replace(elements)
    raise "cannot replace set during iteration" if __writable.__is_iterating
    return initialize_copy(elements) if Set === elements

    @__table = __empty_like.merge(elements).__table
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

  def __empty_like = self.class.allocate.__adopt(__table.__empty_like)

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

  def flatten = self.class.new.__absorb(self, [])
  def flatten! = (replace(flatten) if any?(Set))

  def __absorb(set, parents)
    raise ArgumentError, "tried to flatten recursive Set" if parents.any? { |parent| parent.equal?(set) }

    set.each { |element| Set === element ? __absorb(element, parents + [set]) : add(element) }
    self
  end

  def inspect
    plain = instance_of?(Set)
    __unless_recursing(:inspect, plain ? "Set[...]" : "#<#{self.class}: {...}>") do
      listed = to_a.map(&:inspect).join(", ")
      plain ? "Set[#{listed}]" : "#<#{self.class}: {#{listed}}>"
    end
  end
  alias to_s inspect
end
