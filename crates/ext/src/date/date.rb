class Date
  class << self
    def valid_jd?(day, _start = ITALY) = day.respond_to?(:to_int)

    def julian_leap?(year) = __year(year) % 4 == 0
    def gregorian_leap?(year) = __year(year) % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
    alias leap? gregorian_leap?

    def today(start = ITALY) = allocate.__assign(Time.now.__julian_day, 0, 0, 0, start)

    def _load(data) = allocate.marshal_load(Marshal.load(data))

    def __year(year) = Numeric === year ? year : raise(TypeError, "invalid year (not numeric)")
  end

  def sunday? = wday == 0
  def monday? = wday == 1
  def tuesday? = wday == 2
  def wednesday? = wday == 3
  def thursday? = wday == 4
  def friday? = wday == 5
  def saturday? = wday == 6

  def italy = new_start(ITALY)
  def england = new_start(ENGLAND)
  def julian = new_start(JULIAN)
  def gregorian = new_start(GREGORIAN)

  # A subclass may redefine the operators in terms of the methods below.
  alias __plus +
  alias __minus -
  alias __months_later >>
  alias __months_earlier <<

  def next = __plus(1)
  alias succ next
  def next_day(count = 1) = __plus(count)
  def prev_day(count = 1) = __minus(count)
  def next_month(count = 1) = __months_later(count)
  def prev_month(count = 1) = __months_earlier(count)
  def next_year(count = 1) = __months_later(count * 12)
  def prev_year(count = 1) = __months_earlier(count * 12)

  def step(limit, by = 1)
    return to_enum(:step, limit, by) unless block_given?

    direction = by <=> 0
    raise ArgumentError, "#{by.inspect} not comparable with 0" unless Integer === direction

    date = self
    while direction == 0 || (direction > 0 ? date <= limit : date >= limit)
      yield date
      date = date.__plus(by)
    end
    self
  end

  def upto(limit, &) = block_given? ? step(limit, 1, &) : to_enum(:upto, limit)
  def downto(limit, &) = block_given? ? step(limit, -1, &) : to_enum(:downto, limit)

  def to_time
    date = julian? ? gregorian : self
    Time.local(date.year, date.month, date.day)
  end

  def deconstruct_keys(keys)
    unless keys.nil? || Array === keys
      raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)"
    end

    (keys ? keys & __keys : __keys).to_h { [it, __send__(it)] }
  end

  def __keys = %i[year month day yday wday]

  # The format counts days in periods after which both calendars, and the week, repeat.
  def __period = 213_447_717

  def marshal_dump
    day, second = __universal
    data = [*day.divmod(__period), second, __nanosecond, __offset, start]
    instance_variables.each { data.instance_variable_set(it, instance_variable_get(it)) }
    data
  end

  def marshal_load(data)
    __check_frozen
    raise TypeError, "expected array" unless Array === data

    case data
    in [day, reform] then __assign(day, 0, 0, 0, Numeric === reform ? reform : (reform ? GREGORIAN : JULIAN))
    in [noon, offset, reform]
      __assign(0, 0, 0, 0, reform).__plus(noon + offset + 1r / 2).then do |local|
        __assign(local.jd, local.__second_of_day, local.__nanosecond, (offset * 86_400).round, reform)
      end
    in [periods, day, second, nanosecond, offset, reform]
      __assign(periods * __period + day, second + offset, nanosecond, offset, reform)
    else raise TypeError, "invalid size"
    end
    data.instance_variables.each { instance_variable_set(it, data.instance_variable_get(it)) }
    self
  end
end

class DateTime
  class << self
    undef today

    def now(start = Date::ITALY) = Time.now.__as_date_time(self, start)
  end

  def sec_fraction = __nanosecond.quo(1_000_000_000)
  alias second_fraction sec_fraction
  def offset = __offset.quo(86_400)

  def to_time
    date = julian? ? gregorian : self
    Time.new(date.year, date.month, date.day, hour, min, sec + sec_fraction, __offset)
  end

  def __keys = super + %i[hour min sec sec_fraction zone]
end

class Time
  def to_time = self
  def to_date = Date.allocate.__assign(__julian_day, 0, 0, 0, Date::ITALY)
  def to_datetime = __as_date_time(DateTime, Date::ITALY)

  def __julian_day = Date.__civil_day(year, month, day, Date::GREGORIAN)

  def __as_date_time(type, start)
    type.allocate.__assign(__julian_day, hour * 3600 + min * 60 + [sec, 59].min, nsec, utc_offset, start)
  end
end
