module Boule
  module Extensions
    class << self
      def __rb_str_split(string, separator) = __to_string(string).split(separator)

      def __rb_str_ellipsize(string, most)
        raise IndexError, "negative length #{most}" if most < 0
        return string if string.length <= most

        dots = ("." * [most, 3].min).encode(string.encoding)
        string[0, most - dots.length] + dots
      end

      def __rb_str_to_inum(string, base, is_strict)
        string = __to_string(string)
        return Integer(string, base) if is_strict
        return string.to_i(base) if base > 0

        prefixed = { "0x" => 16, "0b" => 2, "0o" => 8, "0d" => 10 }[/\A\s*[-+]?(0[a-z])/i.__captures(string)&.first&.downcase]
        string.to_i(prefixed || (8 if string.match?(/\A\s*[-+]?0[\d_]/)) || (base < -1 ? -base : 10))
      end
      alias __rb_cstr_to_inum __rb_str_to_inum

      def __rb_str2inum(string, base) = __rb_str_to_inum(string, base, base == 0)
      alias __rb_cstr2inum __rb_str2inum

      def __rb_str_to_dbl(string, is_strict) = is_strict ? Float(__to_string(string)) : __to_string(string).to_f
      alias __rb_cstr_to_dbl __rb_str_to_dbl

      def __rb_num_coerce_cmp(left, right, operator)
        return unless right.respond_to?(:coerce)

        pair = right.coerce(left) or return
        raise TypeError, "coerce must return [x, y]" unless Array === pair && pair.size == 2

        pair[0].__send__(operator, pair[1])
      end

      def __rb_num_coerce_relop(left, right, operator)
        answer = __rb_num_coerce_cmp(left, right, operator)
        return answer unless answer.nil?

        is_shown = [nil, true, false].include?(right) || Numeric === right || Symbol === right
        raise ArgumentError, "comparison of #{left.class} with #{is_shown ? right.inspect : right.class} failed"
      end

      def __rb_complex_new(real, imaginary) = Complex.__new(real, imaginary)

      def __rb_rational_raw(numerator, denominator)
        numerator, denominator = __to_integer(numerator), __to_integer(denominator)
        denominator < 0 ? Rational.__new(-numerator, -denominator) : Rational.__new(numerator, denominator)
      end

      def __rb_random_ulong_limited(random, limit) = limit == 0 ? 0 : __to_integer(random.rand(limit + 1))
      def __rb_random_int32(random) = random.bytes(4).unpack1("L")
      def __rb_genrand_ulong_limited(limit) = __rb_random_ulong_limited(Random, limit)
      def __rb_genrand_int32 = __rb_random_int32(Random)

      def __range_parts(range)
        return if Enumerator::ArithmeticSequence === range

        [range.begin, range.end, range.exclude_end?] if %i[begin end exclude_end?].all? { range.respond_to?(it, true) }
      end

      def __sequence_parts(sequence)
        return __range_parts(sequence)&.push(1) unless Enumerator::ArithmeticSequence === sequence

        [sequence.begin, sequence.end, sequence.exclude_end?, sequence.step]
      end

      def __rb_time_new(seconds, microseconds) = __rb_time_nano_new(seconds, microseconds * 1000)
      def __rb_time_num_new(seconds, offset) = __call_core(Time, :at, seconds, **{ in: offset }.compact)

      def __rb_time_nano_new(seconds, nanoseconds)
        __call_core(Time, :at, __to_long(seconds + nanoseconds / 10**9), nanoseconds % 10**9, :nsec)
      end

      # The two greatest offsets stand for local time and UTC.
      def __time_at(seconds, nanoseconds, offset)
        time = __call_core(Time, :at, seconds, nanoseconds, :nsec)
        return offset.odd? ? time : time.utc if offset >= 2**31 - 2
        raise ArgumentError, "utc_offset out of range" unless offset.abs < 86_400

        time.localtime(offset)
      end

      def __time_parts(time, unit, what)
        return [time.to_i, time.nsec] if Time === time && what == "time"
        raise TypeError, "can't convert #{time.class} into #{what}" unless time.respond_to?(:divmod)
        raise ArgumentError, "#{what} must not be negative" if what != "time" && time < 0
        raise RangeError, "#{Float === time ? format("%f", time) : time} out of Time range" unless time.abs < 2**63

        seconds, fraction = time.divmod(1)
        parts = Float === time ? (fraction * 10**9).round : (fraction * 10**9).floor
        [seconds + parts / 10**9, parts % 10**9 / unit * unit]
      end

      def __rb_time_timespec(time) = __time_parts(time, 1, "time")
      def __rb_time_timeval(time) = __time_parts(time, 1000, "time")
      def __rb_time_timespec_interval(time) = __time_parts(time, 1, "time interval")
      def __rb_time_interval(time) = __time_parts(time, 1000, "time interval")

      def __unpack_item(bytes, letter, size, is_little_endian)
        return bytes.unpack1(letter) if "fdeEgGnNvVcC".include?(letter)

        directive = { 2 => "s", 4 => "l", 8 => "q" }[size]
        bytes.unpack1((letter == letter.upcase ? directive.upcase : directive) + (is_little_endian ? "<" : ">"))
      end

      def __new_struct(name, members) = Struct.new(name, *members)

      def __boule_define_data(parent, members)
        parent ||= Data
        raise TypeError, "wrong argument type #{parent.class} (expected Class)" unless Class === parent

        Data.method(:define).unbind.bind_call(parent, *members)
      end
    end
  end
end
