# Random numbers below a limit or within a range, from any source of uniform Integers and fractions.
class Random
  module Formatter
    def random_number(limit = nil)
      return __fraction(false) if limit.nil?
      raise ArgumentError, "invalid argument - #{limit}" unless Numeric === limit || 0.__try_range(limit)

      __draw(limit) || __fraction(false)
    end

    def rand(limit = (no_limit = true; nil)) = no_limit ? __fraction(false) : __draw_or_refuse(limit)

    def __draw_or_refuse(limit)
      (__draw(limit) unless limit.nil?) or raise ArgumentError, "invalid argument - #{limit.nil? ? "nil" : limit}"
    end

    # Nil if nothing lies below the limit or within the range.
    def __draw(limit)
      if Float === limit
        raise Errno::EDOM unless limit.finite?

        __fraction(false) * limit if limit > 0.0
      elsif !limit.__is_fixnum && (range = Range === limit ? limit : 0.__try_range(limit))
        __draw_within(range.begin, range.end, range.exclude_end?)
      else
        limit = __to_integer(limit) unless limit.__is_fixnum
        __up_to(limit - 1) if limit > 0
      end
    end

    def __draw_within(first, last, exclusive)
      raise Errno::EDOM if first.nil? || last.nil?
      return unless last.respond_to?(:-)

      width = last - first
      if !(Float === width) && (count = Integer.try_convert(width))
        count -= 1 if exclusive
        return count < 0 ? nil : first + __up_to(count)
      end
      width = __to_double(width)
      raise Errno::EDOM if width.nan? || (width.infinite? && !(first.finite? && last.finite?))
      return if width < 0.0 || (exclusive && width == 0.0)
      return first + 0.0 if width == 0.0
      return first + __fraction(!exclusive) * width if width.finite?

      (__fraction(!exclusive) - 0.5) * (last / 2.0 - first / 2.0) * 2 + (last / 2.0 + first / 2.0)
    end

    # Anything with a `bytes` method is a source.
    def __up_to(limit)
      return Random.__shared.__up_to(limit) unless respond_to?(:bytes, true)

      bits = limit.bit_length
      while true
        drawn = bytes((bits + 7) / 8).each_byte.inject(0) { |number, byte| number << 8 | byte } & ((1 << bits) - 1)
        return drawn if drawn <= limit
      end
    end

    def __fraction(includes_one) = __up_to((1 << 53) - (includes_one ? 0 : 1)).fdiv(1 << 53)
  end

  include Formatter
  extend Formatter

  def rand(limit = (no_limit = true; nil)) = no_limit ? __fraction(false) : __draw_or_refuse(limit)

  def self.rand(...) = __shared.rand(...)
  def self.random_number(...) = __shared.random_number(...)
  def self.bytes(count) = __shared.bytes(count)
  def self.seed = __shared.seed
end

module Kernel
  def rand(limit = nil)
    generator = Random.__shared
    return generator.__fraction(false) unless limit
    return generator.__draw(limit) if !limit.__is_fixnum && (Range === limit || 0.__try_range(limit))

    limit = 0.__to_integer(limit) unless limit.__is_fixnum
    limit == 0 ? generator.__fraction(false) : generator.__up_to(limit.abs - 1)
  end
  module_function :rand
end
