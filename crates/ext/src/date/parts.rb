# Making a date from the parts that a parser has found, taking those that it has not from today.
class Date
  class << self
    def parse(text = "-4712-01-01", complete = true, start = ITALY, limit: 128)
      __from_parts(_parse(text, complete, limit:), start)
    end

    def strptime(text = (absent = true), format = nil, start = ITALY)
      return __from_parts({jd: 0}, start) if absent

      __from_parts(format.nil? ? _strptime(text) : _strptime(text, format), start)
    end

    def iso8601(text = "-4712-01-01", start = ITALY, limit: 128) = __from_parts(_iso8601(text, limit:), start)
    def xmlschema(text = "-4712-01-01", start = ITALY, limit: 128) = __from_parts(_xmlschema(text, limit:), start)
    def jisx0301(text = "-4712-01-01", start = ITALY, limit: 128) = __from_parts(_jisx0301(text, limit:), start)

    def rfc3339(text = "-4712-01-01T00:00:00+00:00", start = ITALY, limit: 128)
      __from_parts(_rfc3339(text, limit:), start)
    end

    def rfc2822(text = "Mon, 1 Jan -4712 00:00:00 +0000", start = ITALY, limit: 128)
      __from_parts(_rfc2822(text, limit:), start)
    end
    alias rfc822 rfc2822

    def httpdate(text = "Mon, 01 Jan -4712 00:00:00 GMT", start = ITALY, limit: 128)
      __from_parts(_httpdate(text, limit:), start)
    end

    def __from_parts(parts, start) = allocate.__assign(__day_from(parts, start), 0, 0, 0, start)

    def __day_from(parts, start)
      raise Error, "invalid date" if parts.nil? || parts[:leftover]

      __split_seconds(parts) if parts[:seconds]
      day = __civil_day(parts[:year], parts[:mon], parts[:mday], start) unless parts[:jd] || parts[:yday]
      day || __find_day(__complete(parts), start) || raise(Error, "invalid date")
    end

    def __split_seconds(parts)
      days, seconds = (parts.delete(:seconds) + (parts[:offset] || 0)).divmod(86_400)
      parts[:jd] = 2_440_588 + days
      parts[:hour], seconds = seconds.divmod(3600)
      parts[:min], seconds = seconds.divmod(60)
      parts[:sec], parts[:sec_fraction] = seconds.divmod(1)
    end

    # The sets of parts that name a day, each with the defaults of those after the first one that is given.
    def __namings
      Date.__cached_namings ||= [
        {}, {jd: nil}, {year: nil, yday: 1}, {year: nil, mon: 1, mday: 1}, {cwyear: nil, cweek: 1, cwday: 1},
        {wday: nil}, {year: nil, wnum0: 0, wday: 0}, {year: nil, wnum1: 0, wday: 1},
        {cwyear: nil, cweek: nil, wday: nil}, {year: nil, wnum0: nil, cwday: nil}, {year: nil, wnum1: nil, cwday: nil}
      ].each(&:freeze).freeze
    end

    def __cached_namings = @__namings

    def __cached_namings=(namings)
      @__namings = namings
    end

    def __complete(parts)
      return parts if parts[:jd]

      naming = __namings.max_by { |keys| keys.count { |key, _| parts[key] } }
      today = Date.today
      if naming.empty?
        parts[:jd] = today.jd if self <= DateTime && (parts[:hour] || parts[:min] || parts[:sec])
      elsif naming.keys == [:wday]
        parts[:jd] = today.jd - today.wday + parts[:wday]
      elsif naming.values.last
        naming.keys.take_while { !parts[it] }.each { parts[it] = __part_of(today, it) }
        naming.each { |key, default| parts[key] ||= default }
      end
      parts
    end

    def __part_of(date, key) = key.start_with?("wnum") ? date.__week_number(key == :wnum1) : date.__send__(key)

    def __find_day(parts, start)
      year = parts[:year]
      weekday = parts[:wday] || parts[:cwday]
      parts[:jd] ||
        __ordinal_day(year, parts[:yday], start) ||
        __civil_day(year, parts[:mon], parts[:mday], start) ||
        __commercial_day(parts[:cwyear], parts[:cweek], parts[:cwday] || (weekday == 0 ? 7 : weekday), start) ||
        (year && weekday && parts[:wnum0] && __numbered_week_day(year, parts[:wnum0], weekday % 7, false, start)) ||
        (year && weekday && parts[:wnum1] && __numbered_week_day(year, parts[:wnum1], (weekday - 1) % 7, true, start))
    end
  end
end

class DateTime
  def self.__from_parts(parts, start)
    day = __day_from(parts, start)
    hour = parts[:hour] || 0
    minute = parts[:min] || 0
    second = parts[:sec] == 60 ? 59 : parts[:sec] || 0
    seconds = hour * 3600 + minute * 60 + second
    raise Date::Error, "invalid date" if minute > 59 || second > 59 || seconds > 86_400

    allocate.__assign(day, seconds, (parts[:sec_fraction] || 0) * 1_000_000_000, parts[:offset] || 0, start)
  end
end
