# An Enumerator is a method call kept for later: a receiver, a name and arguments.
module Kernel
  def to_enum(name = :each, *arguments, **keywords, &size)
    Enumerator.allocate.__wrap(self, name, arguments, keywords, size)
  end
  alias enum_for to_enum

  def loop
    return to_enum(:loop) { Float::INFINITY } unless block_given?

    begin
      yield while true
    rescue StopIteration => e
      e.result
    end
  end
  module_function :loop
end

class Enumerator
  include Enumerable

  def initialize(size = nil, &block)
    raise ArgumentError, "no block given" unless block

    size = __to_integer(size) unless size.nil? || size.respond_to?(:call) || Float::INFINITY == size
    __wrap(Generator.new(&block), :each, [], {}, size)
  end

  # `keywords` may be nil, for none.
  def __wrap(receiver, name, arguments, keywords, size)
    raise TypeError, "#{name.inspect} is not a symbol nor a string" unless Symbol === name || String === name

    @__receiver = receiver
    @__name = name
    @__arguments = arguments
    @__keywords = keywords
    @__size = size
    self
  end

  def initialize_copy(_original)
    __check_frozen
    raise TypeError, "can't copy execution context" if @__fiber

    self
  end

  def each(*extra, &)
    raise ArgumentError, "uninitialized enumerator" unless @__name
    return self if extra.empty? && !block_given?

    are_positional = !@__keywords || @__keywords.empty?
    unless extra.empty?
      # Keywords that are no longer last become a Hash.
      arguments = are_positional ? @__arguments + extra : [*@__arguments, @__keywords, *extra]
      return block_given? ? @__receiver.__send__(@__name, *arguments, &) : dup.__wrap(@__receiver, @__name, arguments, nil, nil)
    end

    count = @__arguments.__size if are_positional
    return @__receiver.__send__(@__name, &) if 0 == count
    return @__receiver.__send__(@__name, @__arguments.__at(0), &) if 1 == count

    @__receiver.__send__(@__name, *@__arguments, **@__keywords, &)
  end

  def __yields_entries
    Enumerable === @__receiver && (@__name == :each || @__name == :each_pair) && @__receiver.__yields_entries
  end

  def size = @__size.respond_to?(:call) ? @__size.call(*@__arguments, **@__keywords) : @__size

  def with_index(offset = nil)
    return to_enum(:with_index, *[offset].compact) { size } unless block_given?

    index = (offset.nil? ? 0 : __to_integer(offset)) - 1
    each { |*element, __count| yield element, index += 1 }
  end

  def each_with_index(&) = block_given? ? with_index(0, &) : to_enum(:each_with_index) { size }

  def with_object(memo)
    return to_enum(:with_object, memo) { size } unless block_given?

    each { |*element, __count| yield element, memo }
    memo
  end
  alias each_with_object with_object

  def +(other) = Chain.new(self, other)

  def inspect
    return "#<#{self.class}: uninitialized>" unless @__name

    __unless_recursing(:inspect, "#<#{self.class}: ...>") { "#<#{self.class}: #{__describe}>" }
  end

  def __describe = "#{@__receiver.inspect}:#{@__name}#{__argument_list(@__arguments, @__keywords)}"

  def __argument_list(arguments, keywords)
    arguments += [keywords] if keywords&.any?
    options = arguments.__at(-1)
    are_named = Hash === options && !options.empty? && options.__keys.all?(Symbol)
    listed = (are_named ? arguments[...-1] : arguments).map(&:inspect)
    options.each { |name, value| listed.__push("#{name}: #{value.inspect}") } if are_named
    "(#{listed.join(", ")})" unless listed.empty?
  end

  class Yielder
    def initialize(&block)
      raise LocalJumpError, "no block given" unless block

      @__block = block
      self
    end

    # Without a block, it fails only if it is used.
    def __to(block)
      @__block = block || proc { raise LocalJumpError, "no block given (yield)" }
      self
    end

    def yield(...) = @__block.call(...)

    def <<(value)
      @__block.call(value)
      self
    end

    def to_proc = method(:yield).to_proc
  end

  class Generator
    include Enumerable

    def initialize(body = (by_block = true; nil), &block)
      raise LocalJumpError, "no block given" if by_block && !block
      raise TypeError, "wrong argument type #{body.class} (expected Proc)" unless by_block || Proc === body

      __warn_unused_block if body && block
      @__block = body || block
      self
    end

    def each(*arguments, **keywords, &block) = @__block.call(Yielder.allocate.__to(block), *arguments, **keywords)
  end

  def self.produce(*initial, size: Float::INFINITY, &successor)
    raise ArgumentError, "no block given" unless successor
    raise ArgumentError, "wrong number of arguments (given #{initial.size}, expected 0..1)" if initial.size > 1

    size = __to_integer(size) unless size.nil? || size.respond_to?(:call) || Float::INFINITY == size
    Enumerator.allocate.__wrap(Producer.allocate.__start(initial, successor), :each, [], {}, size)
  end

  class Producer
    def __start(initial, successor)
      @__initial = initial
      @__successor = successor
      self
    end

    def each
      value = @__initial.empty? ? @__successor.call : @__initial.__at(0)
      while true
        yield value
        value = @__successor.call(value)
      end
    rescue StopIteration
      value
    end

    def inspect = "#<Enumerator::Producer>"
  end
end
