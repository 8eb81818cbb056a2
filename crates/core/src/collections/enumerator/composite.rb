# Enumerators over several others: one after another, and every combination of their elements.
class Enumerator
  def self.product(*sources, **keywords, &)
    product = Product.new(*sources, **keywords)
    return product unless block_given?

    product.each(&)
    nil
  end

  def __inspect_sources
    return "#<#{self.class}: uninitialized>" unless @__sources

    __unless_recursing(:inspect, "#<#{self.class}: ...>") { "#<#{self.class}: #{@__sources.inspect}>" }
  end

  class Chain
    def initialize(*sources)
      @__sources = sources
      @__reached = 0
      self
    end

    def each(*arguments, &)
      return arguments.empty? ? self : to_enum(:each, *arguments) unless block_given?

      @__sources.each_with_index do |source, index|
        @__reached = index + 1
        source.each(*arguments, &)
      end
      self
    end

    def size
      @__sources.inject(0) do |total, source|
        size = source.size if source.respond_to?(:size)
        Integer === size ? total + size : (break size)
      end
    end

    def rewind
      @__sources.take(@__reached).reverse_each { |source| source.rewind if source.respond_to?(:rewind) }
      @__reached = 0
      __restart
    end

    def inspect = __inspect_sources
  end

  class Product
    def initialize(*sources, **keywords)
      raise ArgumentError, "unknown keywords: #{keywords.keys.map(&:inspect).join(", ")}" unless keywords.empty?

      @__sources = sources
      self
    end

    def initialize_copy(original)
      return self if equal?(original)

      __check_frozen
      raise TypeError, "initialize_copy should take same class object" unless original.instance_of?(self.class)

      @__sources = original.__sources or raise ArgumentError, "uninitialized product"
      self
    end

    def __sources = @__sources

    def each(&)
      __extend_row([], &) if block_given?
      self
    end

    def __extend_row(row, &)
      return yield row if row.__size == @__sources.__size

      @__sources.__at(row.__size).each_entry { |element| __extend_row(row + [element], &) }
    end

    def size
      sizes = @__sources.map { |source| source.size if source.respond_to?(:size) }
      return 0 if sizes.include?(0)

      sizes.inject(1) { |total, size| Integer === size ? total * size : (break (size if Float::INFINITY == size)) }
    end

    def rewind
      @__sources.each { |source| source.rewind if source.respond_to?(:rewind) }
      __restart
    end

    def inspect = __inspect_sources
  end
end
