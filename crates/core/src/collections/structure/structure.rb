# The methods of Struct and Data that yield, or build on others. They call no method that a member could hide.
class Struct
  include Enumerable

  def self.__inspect = __keyword_init ? "#{self}(keyword_init: true)" : to_s

  def self.__name_struct(name, struct)
    unless name.match?(/\A[[:upper:]][[:word:]]*\z/)
      raise NameError.new("identifier #{name} needs to be constant", name, receiver: self)
    end

    if const_defined?(name, false)
      __warn_caller("redefining constant #{self}::#{name}")
      remove_const(name)
    end
    const_set(name, struct)
  end

  def each
    return to_enum(:each) { __size } unless block_given?

    __size.times { |index| yield __at(index) }
    self
  end

  def each_pair
    return to_enum(:each_pair) { __size } unless block_given?

    __members.each { |name| yield [name, __at(name)] }
    self
  end

  def select(&) = block_given? ? __values.select(&) : to_enum(:select) { __size }
  alias filter select

  def to_h(&) = __hash_of_members.to_h(&)
  def dig(key, *keys) = __dig_on(__lookup(key), *keys)

  def values_at(*positions)
    positions.flat_map do |position|
      range = __try_range(position)
      range ? __values.values_at(range) : [__at(__to_long(position))]
    end
  end
end

class Data
  def to_h(&) = __hash_of_members.to_h(&)

  def with(*positional, **changes)
    raise ArgumentError, "wrong number of arguments (given #{positional.size}, expected 0)" unless positional.empty?
    return self if changes.empty?

    self.class.__instantiate(**__hash_of_members.update(changes))
  end
end
