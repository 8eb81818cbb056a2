# A Time is a count of nanoseconds since 1970, Integer or Rational, and a place: :utc, :local, or a fixed offset in seconds.
class Time
  include Comparable

  def __set(nanoseconds, place)
    @__nanoseconds = Time.__simplest(nanoseconds)
    @__place = place
    @__offset, @__zone, @__dst =
      case place
      when :local then Time.__local_zone(to_i)
      when :utc then [0, "UTC".encode("US-ASCII"), false]
      else [place, nil, false]
      end
    self
  end

  def __nanoseconds = @__nanoseconds || raise(TypeError, "uninitialized Time")
  def __place = @__place
  def __moved(nanoseconds, place = @__place) = self.class.allocate.__set(nanoseconds, place)
  def __civil = Time.__civil((self.__nanoseconds + (@__offset * 1_000_000_000)).div(1_000_000_000))

  def to_i = self.__nanoseconds.div(1_000_000_000)
  alias tv_sec to_i

  def to_r = Rational(self.__nanoseconds, 1_000_000_000)
  def to_f = self.__nanoseconds.fdiv(1_000_000_000)
  def subsec = Time.__simplest(to_r % 1)
  def nsec = (self.__nanoseconds % 1_000_000_000).floor
  alias tv_nsec nsec

  def usec = nsec / 1000
  alias tv_usec usec

  def sec = self.__civil[0]
  def min = self.__civil[1]
  def hour = self.__civil[2]
  def day = self.__civil[3]
  alias mday day

  def month = self.__civil[4]
  alias mon month

  def year = self.__civil[5]
  def wday = self.__civil[6]
  def yday = self.__civil[7]
  def to_a = self.__civil.push(dst?, zone)

  def sunday? = wday == 0
  def monday? = wday == 1
  def tuesday? = wday == 2
  def wednesday? = wday == 3
  def thursday? = wday == 4
  def friday? = wday == 5
  def saturday? = wday == 6

  def zone = @__zone.dup
  def utc_offset = @__offset
  alias gmt_offset utc_offset
  alias gmtoff utc_offset

  def dst? = @__dst
  alias isdst dst?

  def utc? = @__place == :utc
  alias gmt? utc?

  def utc = utc? ? self : __set(self.__nanoseconds, :utc)
  alias gmtime utc

  def getutc = __moved(self.__nanoseconds, :utc)
  alias getgm getutc

  def localtime(zone = nil) = zone.nil? && @__place == :local ? self : __set(self.__nanoseconds, Time.__place_for(zone))
  def getlocal(zone = nil) = __moved(self.__nanoseconds, Time.__place_for(zone))

  def +(other)
    raise TypeError, "time + time?" if Time === other

    __moved(self.__nanoseconds + (Time.__exact(other) * 1_000_000_000))
  end

  def -(other)
    return (self.__nanoseconds - other.__nanoseconds).fdiv(1_000_000_000) if Time === other

    __moved(self.__nanoseconds - (Time.__exact(other) * 1_000_000_000))
  end

  def round(digits = 0) = __rounded(digits) { |units| (units + Rational(1, 2)).floor }
  def floor(digits = 0) = __rounded(digits, &:floor)
  def ceil(digits = 0) = __rounded(digits, &:ceil)

  def __rounded(digits)
    raise ArgumentError, "negative ndigits given" if digits&.negative?

    scale = 10**(digits || 0)
    Time.allocate.__set(Rational(yield(to_r * scale) * 1_000_000_000, scale), @__place)
  end

  def <=>(other) = Time === other ? self.__nanoseconds <=> other.__nanoseconds : __compare_reversed(other)

  def eql?(other) = Time === other && self.__nanoseconds == other.__nanoseconds
  def hash = self.__nanoseconds.hash

  def deconstruct_keys(keys)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || Array === keys

    all = { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: }
    keys ? all.slice(*keys) : all
  end

  def strftime(template)
    __strftime(template, to_i, (self.__nanoseconds % 1_000_000_000 * 1_000_000_000).floor, @__offset.round, @__zone, utc?)
  end

  def to_s = strftime(utc? ? "%F %T UTC" : "%F %T %z").force_encoding("US-ASCII")
  def ctime = strftime("%c")
  alias asctime ctime

  def inspect
    fraction = Integer === self.__nanoseconds ? strftime(".%N").rstrip("0").chomp(".") : " #{subsec}"
    zone = utc? ? "UTC" : strftime(@__offset % 60 == 0 ? "%z" : "%::z").delete(":")
    "#{strftime("%F %T")}#{fraction} #{zone}".force_encoding("US-ASCII")
  end

  def xmlschema(digits = 0) = strftime("%FT%T#{".%#{digits.to_int}N" if digits > 0}#{utc? ? "Z" : "%:z"}")
  alias iso8601 xmlschema

  # Marshal's form: the UTC calendar fields packed in two words, and the rest attached to them.
  def _dump(_limit = -1)
    sec, min, hour, day, month, year = Time.__civil(to_i)
    raise ArgumentError, "year too #{year < 1900 ? "small" : "big"} to marshal: #{year} UTC" unless year.between?(1900, 67_435)

    date = (1 << 31) | (utc? ? 1 << 30 : 0) | ((year - 1900) << 14) | ((month - 1) << 10) | (day << 5) | hour
    data = [date, (min << 26) | (sec << 20) | usec].pack("VV")
    rest = self.__nanoseconds % 1000
    Marshal.__attach(data, :offset, @__offset) unless utc?
    Marshal.__attach(data, :nano_num, rest.numerator) if rest != 0
    Marshal.__attach(data, :nano_den, rest.denominator) if rest != 0
    Marshal.__attach(data, :zone, zone)
    data
  end
  private :_dump

  def __name_zone(name)
    @__zone ||= name
    self
  end
end
