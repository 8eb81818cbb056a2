# The conversation with timezone objects, which convert between readings of their own clock and of UTC's.
class Time
  class << self
    # The offset and whether it is summer time, at an instant.
    def __offset_at(zone, seconds)
      reading = __reading(seconds)
      [__seconds_shown(zone.utc_to_local(reading)) - seconds, __summer?(zone, reading)]
    end

    # The same, when the zone's clock shows a reading.
    def __offset_showing(zone, seconds)
      reading = __reading(seconds)
      [seconds - zone.local_to_utc(reading).to_i, __summer?(zone, reading)]
    end

    def __abbreviation(zone, seconds)
      return zone.abbr(__reading(seconds)).to_s if zone.respond_to?(:abbr)
      return zone.strftime("%Z", __reading(seconds)).to_s if zone.respond_to?(:strftime)

      zone.name.to_s if zone.respond_to?(:name)
    end

    def __summer?(zone, reading) = zone.respond_to?(:dst?) && zone.dst?(reading)

    def __seconds_shown(reading) = Time === reading ? reading.to_i + reading.utc_offset : reading.to_i

    def __reading(seconds) = __reading_class().new(Time.__at(seconds, in: "UTC"))

    # A zone gets something that reads like a UTC Time, but cannot be moved to another zone.
    def __reading_class
      @__reading_class ||= Class.new do
        include Comparable
        set_temporary_name "Time::tm"

        def self.from_time(time) = Time.__reading(time.to_i + time.utc_offset)

        def initialize(*fields)
          @__time = Time === fields[0] ? fields[0] : Time.utc(*fields)
        end

        def to_time = @__time.dup
        def +(other) = self.class.new(@__time + other)

        def -(other)
          self.class === other || Time === other ? @__time - other.to_time : self.class.new(@__time - other)
        end

        def <=>(other) = @__time <=> (self.class === other ? other.to_time : other)

        %i[year mon month mday day yday wday hour min sec tv_sec tv_usec usec tv_nsec nsec subsec to_i to_f to_r to_a
           to_s inspect zone utc? gmt? utc_offset gmt_offset gmtoff isdst dst?].each do |name|
          define_method(name) { @__time.__send__(name) }
        end
      end
    end
  end
end
