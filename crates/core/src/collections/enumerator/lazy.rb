# Lazy enumerators. Each step is a Generator that draws on the step before it only while it is being walked.
#
# Steps pass on an element, and whether it is an Array that stands for several values. `map` and its like spread those.
class Enumerator
  class Lazy
    alias force to_a

    def initialize(source, size = nil, &step)
      raise ArgumentError, "tried to call lazy new without a block" unless step

      generator = Generator.new do |yielder, *arguments|
        source.each(*arguments) { |*values| step.call(yielder, *values) }
      end
      __label(source, :each, []).__wrap(generator, :each, [], {}, size)
    end

    def self.__over(source, name, arguments, keywords, size)
      allocate.__label(source, name, arguments).__wrap(source, name || :each, arguments, keywords, size)
    end

    # What `inspect` shows.
    def __label(source, name, arguments)
      @__label = [source, name, arguments]
      self
    end

    def __describe
      source, name, arguments = @__label
      name ? "#{source.inspect}:#{name}#{__argument_list(arguments, @__keywords)}" : source.inspect
    end

    # The next step. Its block runs once for each walk, and gets a Proc for its results and the arguments for `each`.
    def __then(name, shown = [], size = nil, &step)
      generator = Generator.new do |yielder, *arguments|
        step.call(proc { |element, _| yielder << element; element }, arguments)
        nil
      end
      Lazy.allocate.__label(self, name, shown).__wrap(generator, :each, [], {}, size).__with_step(step)
    end

    def __with_step(step)
      @__step = step
      self
    end

    def __feed(arguments, &out)
      return @__step.call(out, @__arguments + arguments) if @__step

      each(*arguments) { |*element, __count| yield element, __count > 1 }
    end

    def __spread(block, element, is_packed) = is_packed ? block.call(*element) : block.call(element)

    def __needs(block, name)
      raise ArgumentError, "tried to call lazy #{name} without a block" unless block
    end

    def lazy = self
    def eager = Enumerator.allocate.__wrap(self, :each, [], {}, -> { size })

    def to_enum(name = :each, *arguments, **keywords, &size)
      source = Lazy.method_defined?(name, false) && Enumerator.method_defined?(name) && name != :each ? eager : self
      Lazy.__over(source, name, arguments, keywords, size).__label(self, name, arguments)
    end
    alias enum_for to_enum

    def map(&block)
      __needs(block, :map)
      __then(__callee__, [], -> { size }) do |out, arguments|
        __feed(arguments) { |element, is_packed| out.call(__spread(block, element, is_packed), false) }
      end
    end
    alias collect map

    def flat_map(&block)
      __needs(block, :flat_map)
      __then(__callee__) do |out, arguments|
        __feed(arguments) do |element, is_packed|
          result = __spread(block, element, is_packed)
          inner = result.respond_to?(:force) && result.respond_to?(:each) ? result : Array.try_convert(result)
          inner ? inner.each { |*values, __count| out.call(values, __count > 1) } : out.call(result, false)
        end
      end
    end
    alias collect_concat flat_map

    def __filter(name, shown = [], &test)
      __then(name, shown) do |out, arguments|
        __feed(arguments) { |element, is_packed| out.call(element, is_packed) if test.call(element) }
      end
    end

    def select(&block)
      __needs(block, :select)
      __filter(__callee__, &block)
    end
    alias filter select
    alias find_all select

    def reject(&block)
      __needs(block, :reject)
      __filter(:reject) { |element| !block.call(element) }
    end

    def compact = __filter(:compact) { |element| !nil.equal?(element) }
    def grep(pattern, &block) = __grep_lazily(:grep, pattern, true, block)
    def grep_v(pattern, &block) = __grep_lazily(:grep_v, pattern, false, block)

    def __grep_lazily(name, pattern, wanted, block)
      scope = __scope_for(pattern)
      __then(name, [pattern]) do |out, arguments|
        __feed(arguments) do |element, is_packed|
          next unless __matches?(pattern, element, scope) ? wanted : !wanted

          block ? out.call(block.call(element), false) : out.call(element, is_packed)
        end
      end
    end

    def filter_map(&block)
      __needs(block, :filter_map)
      __then(:filter_map) do |out, arguments|
        __feed(arguments) do |element, is_packed|
          mapped = __spread(block, element, is_packed)
          out.call(mapped, false) if mapped
        end
      end
    end

    def take(count)
      limit = __to_long(count)
      raise ArgumentError, "attempt to take negative size" if limit < 0

      __then(:take, [count], -> { size&.then { |whole| whole < limit ? whole : limit } }) do |out, arguments|
        next if limit == 0

        taken = 0
        __feed(arguments) { |element, is_packed| out.call(element, is_packed); break if (taken += 1) == limit }
      end
    end

    def take_while(&block)
      __needs(block, :take_while)
      __then(:take_while) do |out, arguments|
        __feed(arguments) do |element, is_packed|
          __spread(block, element, is_packed) ? out.call(element, is_packed) : break
        end
      end
    end

    def drop(count)
      limit = __to_long(count)
      raise ArgumentError, "attempt to drop negative size" if limit < 0

      __then(:drop, [count], -> { size&.then { |whole| whole < limit ? 0 : whole - limit } }) do |out, arguments|
        seen = 0
        __feed(arguments) { |element, is_packed| out.call(element, is_packed) if (seen += 1) > limit }
      end
    end

    def drop_while(&block)
      __needs(block, :drop_while)
      __then(:drop_while) do |out, arguments|
        dropping = true
        __feed(arguments) do |element, is_packed|
          out.call(element, is_packed) unless dropping &&= __spread(block, element, is_packed)
        end
      end
    end

    def uniq(&block)
      __then(:uniq) do |out, arguments|
        seen = {}
        __feed(arguments) do |element, is_packed|
          key = block ? block.call(element) : element
          seen.__store(key, true) && out.call(element, is_packed) unless seen.__has_key(key)
        end
      end
    end

    def zip(*others)
      return super if block_given?

      __zip_sources(others)
      __then(:zip, others, -> { size }) do |out, arguments|
        sources = __zip_sources(others)
        index = -1
        __feed(arguments) { |element, is_packed| out.call(__zip_row(element, sources, index += 1), is_packed) }
      end
    end

    def with_index(offset = 0, &block)
      __then(:with_index, [offset || 0], -> { size }) do |out, arguments|
        index = (offset.nil? ? 0 : __to_integer(offset)) - 1
        __feed(arguments) do |element, _|
          index += 1
          block&.call(element, index)
          block ? out.call(element, false) : out.call([element, index], true)
        end
      end
    end

    def each_with_index(*, &) = block_given? ? eager.with_index(0, &) : to_enum(:each_with_index) { size }

    def chunk(&) = block_given? ? super.lazy : Lazy.__over(self, :chunk, [], {}, -> { size })
    def chunk_while(...) = super.lazy
    def slice_before(...) = super.lazy
    def slice_after(...) = super.lazy
    def slice_when(...) = super.lazy
    def chain(...) = super.lazy
    def +(other) = super.lazy
  end
end
