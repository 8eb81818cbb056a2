# Making Complex numbers from literals, coordinates and text.
module Kernel
  def __imaginary(part) = Complex.__new(0, part)

  def Complex(real, imaginary = (single = true; 0), exception: true)
    raises = 0.__raises_on_failure(exception)
    begin
      Complex.__convert(real, imaginary, single)
    rescue StandardError => e
      is_unreal = Numeric === imaginary && !single && !(Numeric === real || String === real || nil.equal?(real))
      raise if raises || is_unreal || Encoding::CompatibilityError === e
    end
  end
  module_function :Complex
end

class Complex
  class << self
    def rectangular(real, imaginary = 0) = __new(__coordinate(real), __coordinate(imaginary))
    alias rect rectangular

    def polar(radius, angle = 0)
      radius = __coordinate(radius)
      angle = __coordinate(angle)
      return __new(radius, 0.0) if [radius, angle].any? { |part| !(Float === part) && part == 0 }
      return __new(-radius, 0.0) if angle == Math::PI
      return __new(0.0, radius) if angle == Math::PI / 2

      __new(radius * Math.cos(angle), radius * Math.sin(angle))
    end

    # The angle is `turns` times pi, which keeps a right angle exact.
    def __from_half_turns(radius, turns)
      return __new(0.0, turns % 2 < 1 ? radius : -radius) if turns % 1 == 0.5

      __new(radius * Math.cos(turns * Math::PI), radius * Math.sin(turns * Math::PI))
    end

    def __coordinate(value)
      return value.real if Complex === value && value.imaginary == 0
      raise TypeError, "not a real" unless Numeric === value && value.real?

      value
    end

    def __convert(real, imaginary, single)
      raise TypeError, "can't convert nil into Complex" if real.nil? || imaginary.nil?
      return real if single && Complex === real

      real, imaginary = [real, imaginary].map do |part|
        part = __parse(part, true) if String === part
        Complex === part && part.__is_exactly_real ? part.real : part
      end
      return __convert_to(real, Complex, :to_c) if single && !(Numeric === real)
      return rect(real, imaginary) unless Numeric === real && Numeric === imaginary && !(real.real? && imaginary.real?)

      single || (Complex === real && imaginary.eql?(0)) ? real : real + imaginary * I
    end

    def __parse(text, strict)
      unless text.encoding.ascii_compatible?
        raise Encoding::CompatibilityError, "ASCII incompatible encoding: #{text.encoding}"
      end

      digits = "\\d+(?:_\\d+)*"
      number = "(?:#{digits}/#{digits}|(?:#{digits}(?:\\.#{digits})?|\\.#{digits})(?:e[-+]?#{digits})?)"
      signed = "([-+]?#{number})"
      forms = "#{signed}@#{signed}|([-+]?#{number}?)[ij]|#{signed}(?:([-+]#{number}?)[ij])?"
      found = /\A\s*(?:#{forms})\s*/io.match(text.b)
      if strict && !found&.post_match&.empty?
        raise ArgumentError, "string contains null byte" if text.include?("\0")

        raise ArgumentError, "invalid value for convert(): #{text.inspect}"
      end
      return __new(0, 0) unless found

      radius, angle, only_imaginary, real, imaginary = found.captures.map { |part| part && __parse_part(part) }
      radius ? polar(radius, angle) : __new(real || 0, only_imaginary || imaginary || 0)
    end

    def __parse_part(text)
      return "#{text}1".to_i if text.delete("+-").empty?

      text.include?("/") ? text.to_r : text.count(".eE") > 0 ? text.to_f : text.to_i
    end
  end
end

class String
  def to_c = Complex.__parse(self, false)
end

class NilClass
  def to_c = Complex.__new(0, 0)
end
