# Making Times from the clock, from numbers and from calendar fields.
class Time
  def initialize(year = (now = true), month = nil, day = nil, hour = nil, min = nil, sec = nil, zone = nil, precision: 9, **options)
    raise ArgumentError, "timezone argument given as positional and keyword arguments" if zone && options[:in]
    raise ArgumentError, "unknown keyword: #{options.except(:in).keys[0].inspect}" unless options.except(:in).empty?

    zone = options[:in] if zone.nil? || zone == :dst || zone == :std
    if now
      __set(Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond), Time.__place_for(zone))
      return
    end

    if String === year && month.nil?
      year, month, day, hour, min, sec, written_zone = Time.__parse(year, precision)
      zone = written_zone || zone
    end
    __set_fields(Time.__place_for(zone), year, month, day, hour, min, sec)
  end

  def __set_fields(place, year, month = nil, day = nil, hour = nil, min = nil, sec = nil, usec = nil, _zone = nil)
    month = (%w[jan feb mar apr may jun jul aug sep oct nov dec].index(month.downcase)&.succ || month) if String === month
    days = Time.__day_number(Time.__whole(year), Time.__field(month, "mon", 1, 12), Time.__field(day, "mday", 1, 31))
    hour = Time.__field(hour, "hour", 0, 24)
    min = Time.__field(min, "min", 0, hour == 24 ? 0 : 59)
    sec = String === sec ? Time.__whole(sec) : Time.__exact(sec || 0)
    Time.__field(sec.floor, "sec", 0, hour == 24 ? 0 : 60)
    if usec
      usec = String === usec ? Time.__whole(usec) : Time.__exact(usec)
      raise ArgumentError, "subsecx out of range" unless usec >= 0 && usec < 1_000_000

      sec = sec.floor + Rational(usec, 1_000_000)
    end
    reading = (days * 86_400) + (hour * 3600) + (min * 60) + sec
    __set((reading - Time.__offset_at(reading.floor, place)) * 1_000_000_000, place)
  end

  class << self
    def now(**options) = new(**options)

    def at(time, fraction = nil, unit = :microsecond, **options)
      raise ArgumentError, "unknown keyword: #{options.except(:in).keys[0].inspect}" unless options.except(:in).empty?

      place = __place_for(options[:in])
      return allocate.__set(time.__nanoseconds, options[:in] ? place : time.__place) if Time === time && !fraction

      scale = { millisecond: 1_000_000, usec: 1000, microsecond: 1000, nsec: 1, nanosecond: 1 }[unit]
      raise ArgumentError, "unexpected unit: #{unit}" unless scale

      allocate.__set((__exact(time) * 1_000_000_000) + (__exact(fraction || 0) * scale), place)
    end

    def utc(*fields) = allocate.__set_fields(:utc, *(fields.size == 10 ? fields.first(6).reverse : fields))
    alias gm utc

    def local(*fields) = allocate.__set_fields(:local, *(fields.size == 10 ? fields.first(6).reverse : fields))
    alias mktime local

    def _load(data)
      date, clock = data.unpack("VV")
      raise TypeError, "marshaled time format differ" unless clock

      time = Time.utc(date[14, 16] + 1900, date[10, 4] + 1, date[5, 5], date[0, 5], clock[26, 6], clock[20, 6], clock[0, 20])
      rest = Rational(Marshal.__attached(data, :nano_num) || 0, Marshal.__attached(data, :nano_den) || 1)
      place = date[30] == 1 ? :utc : __place_for(Marshal.__attached(data, :offset))
      allocate.__set(time.__nanoseconds + rest, place).__name_zone(Marshal.__attached(data, :zone))
    end
    private :_load

    def __simplest(number) = Integer === number || number.denominator != 1 ? number : number.numerator

    def __exact(number)
      return number if Integer === number
      return __simplest(number.to_r) if !(String === number) && number.respond_to?(:to_r) && number.respond_to?(:to_int)
      return number.to_int if number.respond_to?(:to_int)

      raise TypeError, "can't convert #{number.nil? ? "nil" : number.class} into an exact number"
    end

    def __whole(value) = String === value ? Integer(value, 10) : __exact(value).to_i

    def __field(value, name, least, most)
      value = value.nil? ? least : __whole(value)
      return value if value.between?(least, most)

      raise ArgumentError, "#{value < 0 || (name == "mday" && value > 0) ? "argument" : name} out of range"
    end

    # The offset in force when the clock shows a reading. Of two, the later; in a gap, the one before it.
    def __offset_at(reading, place)
      return place == :utc ? 0 : place unless place == :local

      offsets = [reading - 86_400, reading + 86_400].map { |instant| __local_zone(instant)[0] }
      offsets.reverse.find { |offset| __local_zone(reading - offset)[0] == offset } || offsets[0]
    end

    def __place_for(zone)
      return :local if zone.nil?
      return :utc if zone == "UTC" || zone == "Z" || zone == "-00:00"

      offset = String === zone ? __parse_offset(zone) : __exact(zone)
      offset.abs < 86_400 ? offset : raise(ArgumentError, "utc_offset out of range")
    end

    def __parse_offset(text)
      military = "YXWVUTSRQPONZABCDEFGHIKLM".index(text) if text.size == 1
      return (military - 12) * 3600 if military

      unless text.match?(/\A[-+]\d\d(?:(:?)[0-5]\d(?:\1[0-5]\d)?)?\z/)
        raise ArgumentError, "\"+HH:MM\", \"-HH:MM\", \"UTC\" or \"A\"..\"I\",\"K\"..\"Z\" expected for utc_offset: #{text}"
      end

      hours, minutes, seconds = text.delete(":").unpack("xa2a2a2").map(&:to_i)
      ((hours * 3600) + (minutes * 60) + seconds) * (text.start_with?("-") ? -1 : 1)
    end

    def __parse(text, precision)
      return [text] if text.match?(/\A-?\d{4,}\z/)
      raise ArgumentError, "no time information in #{text.inspect}" if text.match?(/\A-?\d{4,}-\d\d(-\d\d)?\z/)

      parts = /\A(-?\d{4,})-(\d\d)-(\d\d)[ T](\d\d):(\d\d):(\d\d)(?:\.(\d+))?\s*(\S+)?\z/.__captures(text)
      raise ArgumentError, "can't parse: #{text.inspect}" unless parts

      *fields, sec, digits, zone = parts
      digits = digits[0, precision] if digits && precision && precision >= 0
      [*fields, sec.to_i + Rational(digits.to_i, 10**digits.to_s.size), zone]
    end
  end
end
