class Time
  include Comparable

  def deconstruct_keys(keys)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || Array === keys

    all = { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: }
    keys ? all.slice(*keys) : all
  end

  # Marshal's form: the UTC calendar fields packed in two words, and the rest attached to them.
  def _dump(_limit = -1)
    sec, min, hour, day, month, year = getutc.to_a
    stored_year = year.clamp(1900, 1900 + 0xffff)
    date = (1 << 31) | (utc? ? 1 << 30 : 0) | ((stored_year - 1900) << 14) | ((month - 1) << 10) | (day << 5) | hour
    data = [date, (min << 26) | (sec << 20) | usec].pack("VV")
    if year != stored_year
      bytes = (year - stored_year).abs.digits(256).pack("C*")
      data << Marshal.dump(bytes.size).byteslice(3..) << bytes
    end
    instance_variables.each { Marshal.__attach(data, it, instance_variable_get(it)) }
    __attach_details(data)
    data
  end
  private :_dump

  def __attach_details(data)
    rest = subsec * 1_000_000_000 % 1000
    unless rest == 0
      Marshal.__attach(data, :nano_num, rest.numerator)
      Marshal.__attach(data, :nano_den, rest.denominator)
    end
    Marshal.__attach(data, :submicro, [format("%03d0", rest.floor).delete_suffix("00")].pack("H*")) if rest >= 1
    Marshal.__attach(data, :offset, utc_offset) unless utc?
    # Times share their zone's name, so a dump has it once.
    Marshal.__attach(data, :zone, String === zone ? -zone : zone&.name)
  end

  class << self
    def _load(data)
      date, clock = String.__convert(data).unpack("VV")
      raise TypeError, "marshaled time format differ" unless clock
      return __at(date, clock) if date[31] == 0

      start = Time.utc(__loaded_year(data, date[14, 16]) + (date[10, 4] / 12), (date[10, 4] % 12) + 1)
      seconds = start.to_i + ((date[5, 5] - 1) * 86_400) + (date[0, 5] * 3600) + (clock[26, 6] * 60) + clock[20, 6]
      time = __at(seconds, (clock[0, 20] * 1000) + __loaded_nanoseconds(data), :nsec)
      data.instance_variables.each do
        time.instance_variable_set(it, Marshal.__attached(data, it)) if it.start_with?("@")
      end
      if date[30] == 1
        time.utc
      else
        __restore_zone(time, Marshal.__attached(data, :offset), Marshal.__attached(data, :zone))
      end
    end
    private :_load

    def __loaded_year(data, stored)
      return Marshal.__attached(data, :year) || (1900 + stored) if data.bytesize <= 9

      size = Marshal.load("\x04\bi".b << data.byteslice(8..))
      beyond = data.bytes.last(size).reverse.inject(0) { |sum, byte| (sum << 8) | byte }
      1900 + (stored == 0 ? -beyond : stored + beyond)
    end

    def __loaded_nanoseconds(data)
      denominator = Marshal.__attached(data, :nano_den)
      return Rational(Marshal.__attached(data, :nano_num), denominator) if denominator

      digits = Marshal.__attached(data, :submicro)
      digits ? digits.unpack1("H3").ljust(3, "0").to_i : 0
    end

    # The name may be only an abbreviation.
    def __timezone_named(name)
      find_timezone(name)
    rescue StandardError
      nil
    end

    def __restore_zone(time, offset, name)
      found = __timezone_named(name) if String === name && respond_to?(:find_timezone)
      return time.localtime(found) if found && !(String === found)

      time.localtime(offset).__name_zone(String === name && !name.include?("\0") ? name : nil)
    rescue ArgumentError, TypeError
      time
    end
  end
end
