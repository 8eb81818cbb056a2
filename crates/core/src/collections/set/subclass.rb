# Set works on its table directly. A subclass gets methods that go through `add`, `delete`, `include?` and `each`
# instead, so that overriding those takes effect everywhere, unless it inherits from CoreSet.
class Set
  class CoreSet < Set; end

  def self.inherited(subclass)
    super
    return unless equal?(Set)

    subclass.include(SubclassCompatible)
    subclass.extend(SubclassCompatible::ClassMethods)
  end
  private_class_method :inherited

  module SubclassCompatible
    module ClassMethods
      def [](*elements) = new(elements)
    end

    # The table is made when it is first used, which may be before this is called.
    def initialize(elements = nil)
      return if elements.nil?

      block_given? ? __each_of(elements) { |element| add(yield(element)) } : merge(elements)
    end

    # Another of the very same class has been through the overrides already.
    def __is_twin(other) = other.instance_of?(self.class)

    def add?(element) = include?(element) ? nil : add(element)
    def delete?(element) = include?(element) ? delete(element) : nil

    def merge(*sources, **nil)
      sources.each { |source| __is_twin(source) ? super(source) : __each_of(source) { |element| add(element) } }
      self
    end

    def subtract(elements)
      __each_of(elements) { |element| delete(element) }
      self
    end

    def replace(elements)
      return super if __is_twin(elements)

      __require_enumerable(elements)
      clear
      merge(elements)
    end

    def delete_if(&) = block_given? ? __delete_each(select(&)) : super
    def keep_if(&) = block_given? ? __delete_each(reject(&)) : super

    def __delete_each(elements)
      elements.each { |element| delete(element) }
      self
    end

    def collect!
      return super unless block_given?

      mapped = self.class.new
      each { |element| mapped << yield(element) }
      replace(mapped)
    end
    alias map! collect!

    def flatten = self.class.new.tap { |flat| __each_flat([]) { |element| flat.add(element) } }

    def &(other)
      walked, searched = Set === other && other.size > size ? [self, other] : [other, self]
      common = self.class.new
      __each_of(walked) { |element| common.add(element) if searched.include?(element) }
      common
    end
    alias intersection &

    def ^(other)
      result = self.class.new(other)
      each { |element| result.delete?(element) || result.add(element) }
      result
    end

    def ==(other)
      return super if equal?(other) || __is_twin(other)

      Set === other && size == other.size && other.all? { |element| include?(element) }
    end

    def subset?(other) = __is_twin(other) ? super : size <= __require_set(other).size && all?(other)
    alias <= subset?
    def proper_subset?(other) = __is_twin(other) ? super : size < __require_set(other).size && all?(other)
    alias < proper_subset?
    def superset?(other) = __is_twin(other) ? super : size >= __require_set(other).size && other.all?(self)
    alias >= superset?
    def proper_superset?(other) = __is_twin(other) ? super : size > __require_set(other).size && other.all?(self)
    alias > proper_superset?

    def <=>(other)
      return unless Set === other

      order = size <=> other.size
      order if order == 0 ? self == other : order < 0 ? proper_subset?(other) : proper_superset?(other)
    end

    def intersect?(other)
      raise ArgumentError, "value must be enumerable" unless Enumerable === other

      Set === other && size < other.size ? any?(other) : other.any?(self)
    end

    def join(separator = nil) = to_a.join(separator)

    def inspect
      __unless_recursing(:inspect, "#<#{self.class.name}: {...}>") { "#<#{self.class}: {#{to_a.inspect[1...-1]}}>" }
    end
    alias to_s inspect

    def pretty_print(printer)
      printer.group(1, "#<#{self.class.name}:", ">") do
        printer.breakable
        printer.group(1, "{", "}") { printer.seplist(self) { |element| printer.pp(element) } }
      end
    end

    def pretty_print_cycle(printer) = printer.text("#<#{self.class.name}: {#{"..." unless empty?}}>")
  end
  private_constant :SubclassCompatible
end
