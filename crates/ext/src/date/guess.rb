# `Date._parse`: finding the parts of a date in text of no fixed format. Each thing found is blanked out.
class Date
  class << self
    def _parse(text, complete = true, limit: 128)
      text = __checked(text, limit)
      parts = {}
      __matching do
        text = text.gsub(%r{[^-+',./:@[:alnum:]\[\]]+}, " ")
        __cut(text, %r{\b(#{__short_days})[^-/\d\s]*}io) { parts[:wday] = __weekday_named(it[1]) }
        __guess_time(text, parts)
        __guess_named_month(text, parts) || __guess_separated(text, parts) || __guess_week_or_partial(text, parts) ||
          __guess_lone_part(text, parts) || __guess_digits(text, parts)
        __cut(text, /\b(bc\b|bce\b|b\.c\.|b\.c\.e\.)/i) { parts[:__is_bc] = true }
        __guess_leftover(text, parts)
      end
      __finish_guess(parts, complete)
    end

    # If the pattern matches, yields the match and gives true.
    def __cut(text, pattern)
      found = pattern.match(text) or return false
      text[found.begin(0)...found.end(0)] = " "
      yield found
      true
    end

    def __guess_time(text, parts)
      meridian = /[ap](?:m\b|\.m\.)/i
      pattern = /(?<!\d)(?<hour>\d+)
                 (?:(?:\s*:\s*(?<min>\d+)(?:\s*:\s*(?<sec>\d+)(?:[,.](?<fraction>\d+)?)?)?|
                       \s*h(?:\s*(?<min>\d+)m?(?:\s*(?<sec>\d+)s?)?)?)(?:\s*(?<half>#{meridian}))?|
                    \s*(?<half>#{meridian}))
                 (?:\s*(?<zone>(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|
                               (?-i:[[:alpha:].\s]+)(?:standard|daylight)\stime\b|(?-i:[[:alpha:]]+)(?:\sdst)?\b))?/iox
      __cut(text, pattern) do |found|
        hour, min, sec, fraction, half, zone = found.values_at(:hour, :min, :sec, :fraction, :half, :zone)
        parts[:hour] = half ? hour.to_i % 12 + (half.start_with?("p", "P") ? 12 : 0) : hour.to_i
        parts[:min] = min.to_i if min
        parts[:sec] = sec.to_i if sec
        parts[:sec_fraction] = __fraction(fraction) if fraction
        parts[:zone] = zone if zone
      end
    end

    def __guess_named_month(text, parts)
      era = /\b(?<era>c(?:e|\.e\.)|b(?:ce|\.c\.e\.)|a(?:d|\.d\.)|b(?:c|\.c\.))(?!(?<!\.)[a-z])/i
      day_first = /(?<day>'?(?<!\d)\d+)[^-\d\s]*\s*(?<month>#{__short_months})[^-\d\s']*
                   (?:\s*(?:#{era})?\s*(?<year>'?-?\d+(?:(?:st|nd|rd|th)\b)?))?/iox
      month_first = /\b(?<month>#{__short_months})[^-\d\s']*\s*(?<day>'?\d+)[^-\d\s']*
                     (?:\s*+,?\s*+(?:#{era})?\s*(?<year>'?-?\d+))?/iox
      [day_first, month_first].any? do |pattern|
        __cut(text, pattern) do |found|
          __arrange(parts, found[:year], __month_named(found[:month]).to_s, found[:day])
          parts[:__is_bc] = true if found[:era]&.start_with?("b", "B")
        end
      end
    end

    def __guess_separated(text, parts)
      __cut(text, /('?[-+]?(?<!\d)\d+)-(\d+)-('?-?\d+)/) { __arrange(parts, it[1], it[2], it[3]) } ||
        __cut(text, /\b([mtshr])(\d+)\.(\d+)\.(\d+)/i) do
          parts.update(year: __era_base(it[1]) + it[2].to_i, mon: it[3].to_i, mday: it[4].to_i)
        end ||
        __cut(text, /('?-?(?<!\d)\d+)-(#{__short_months})[^-.]*-('?-?\d+)/io) do
          __arrange(parts, it[3], __month_named(it[2]).to_s, it[1])
        end ||
        __cut(text, /\b(#{__short_months})[^-.]*-('?-?\d+)(?:-('?-?\d+))?/io) do
          __arrange(parts, it[3], __month_named(it[1]).to_s, it[2])
        end ||
        __cut(text, %r{('?-?(?<!\d)\d+)/\s*('?\d+)(?:\D\s*('?-?\d+))?}) { __arrange(parts, it[1], it[2], it[3]) } ||
        __cut(text, /('?-?(?<!\d)\d+)\.\s*('?\d+)\.\s*('?-?\d+)/) { __arrange(parts, it[1], it[2], it[3]) }
    end

    def __guess_week_or_partial(text, parts)
      patterns = [/\b(?<cwyear>\d{2}|\d{4})?-?w(?<cweek>\d{2})(?:-?(?<cwday>\d))?\b/i, /-w-(?<cwday>\d)\b/i,
                  /--(?<mon>\d{2})?-(?<mday>\d{2})\b/, /--(?<mon>\d{2})(?<mday>\d{2})?\b/]
      # After a decimal point, three digits are a fraction and an offset instead.
      patterns << /\b(?<year>\d{2}|\d{4})-(?<yday>\d{3})\b/ unless text.match?(/[,.](?:\d{2}|\d{4})-\d{3}\b/)
      patterns << /\b-(?<yday>\d{3})\b/ unless text.match?(/\d-\d{3}\b/)
      patterns.any? { |pattern| __cut(text, pattern) { parts.update(__parts(it, nil)) } }
    end

    def __guess_lone_part(text, parts)
      __cut(text, /'(\d+)\b/) { parts[:year] = it[1].to_i } ||
        __cut(text, /\b(#{__short_months})\S*/io) { parts[:mon] = __month_named(it[1]) } ||
        __cut(text, /(?<!\d)(\d+)(?:st|nd|rd|th)\b/i) { parts[:mday] = it[1].to_i }
    end

    # Puts three numbers in order. One that is long, or follows an apostrophe, is the year wherever it stands.
    def __arrange(parts, year, month, day)
      is_year = ->(text) { text && (text.size > 2 || text.start_with?("'")) }
      year, month, day = nil, year, month if year && !day
      year, day = day, nil if !year && is_year[day]
      year, day = day, year[/\d+/] if year&.match?(/\d\D/)
      year, month, day = month, day, year if is_year[month]
      year, day = day, year if is_year[day]
      if year
        parts[:year] = year[/[-+]?\d+/].to_i
        parts[:__is_whole_year] = true unless year.match?(/\A'?\d{1,2}(?!\d)/)
      end
      parts[:mon] = month[/\d+/].to_i if month
      parts[:mday] = day[/\d+/].to_i if day
    end

    def __guess_digits(text, parts)
      pattern = /('?-?)((?<!\d)\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[,.](\d*))?)?
                 (?:\s*(z\b|[-+]\d{1,4}\b|\[[-+]?\d+[^\]]*\]))?/ix
      __cut(text, pattern) do |found|
        sign, digits, time, fraction, zone = found.captures
        if fraction && !time
          __split_from_end(parts, sign, digits)
        else
          __split_from_start(parts, sign, digits)
        end
        __split_from_end(parts, "", time) if time && fraction && time.size.even?
        __take_fields(parts, time, %i[hour min sec]) if time && !fraction && time.size.even?
        parts[:sec_fraction] = __fraction(fraction) if fraction
        __guess_bracketed_zone(parts, zone) if zone
      end
    end

    def __take_fields(parts, digits, keys) = digits.scan(/\d{1,2}/).zip(keys) { |pair, key| parts[key] = pair.to_i }

    def __set_year(parts, sign, digits)
      parts[:year] = sign.start_with?("-") ? -digits.to_i : digits.to_i
      parts[:__is_whole_year] = true if digits.size > 2
    end

    def __split_from_start(parts, sign, digits)
      case digits.size
      when 2 then parts[:mday] = digits.to_i
      when 3 then parts[:yday] = digits.to_i
      when 4 then __take_fields(parts, digits, sign.start_with?("'") ? %i[year mon] : %i[mon mday])
      when 5, 7
        __set_year(parts, sign, digits[..-4])
        parts.delete(:__is_whole_year)
        parts[:yday] = digits[-3..].to_i
      when 6, 8, 10, 12, 14
        year_size = digits.size == 6 || (digits.size == 10 && sign.start_with?("'")) ? 2 : 4
        __set_year(parts, sign, digits[0, year_size])
        __take_fields(parts, digits[year_size..], %i[mon mday hour min sec])
      end
    end

    # Before a fraction, the last two digits are the seconds.
    def __split_from_end(parts, sign, digits)
      return if digits.size > 8 && digits.size.odd?

      pairs = digits.reverse.scan(/\d{1,2}/).first(5)
      pairs.zip(%i[sec min hour mday mon]) { |pair, key| parts[key] = pair.reverse.to_i }
      __set_year(parts, sign, digits[..-11]) if digits.size > 10
    end

    # `[-5:EST]`, or an ordinary zone.
    def __guess_bracketed_zone(parts, zone)
      return parts[:zone] = zone unless zone.start_with?("[")

      offset, name = zone[1..-2].split(":", 2)
      parts[:zone] = name || offset
      parts[:offset] = __zone_offset(offset.match?(/\A\d/) ? "+#{offset}" : offset)
    end

    # A lone number is whichever of the day and the hour is missing.
    def __guess_leftover(text, parts)
      number = text[/\A\s*(\d{1,2})\s*\z/, 1]&.to_i or return
      parts[:mday] = number if parts[:hour] && !parts[:mday] && number.between?(1, 31)
      parts[:hour] = number if parts[:mday] && !parts[:hour] && number <= 24
    end

    def __finish_guess(parts, complete)
      is_bc = parts.delete(:__is_bc)
      is_whole = parts.delete(:__is_whole_year) || !complete
      %i[cwyear year].each do |key|
        year = parts[key] or next
        year = 1 - year if is_bc
        year += year >= 69 ? 1900 : 2000 if !is_whole && year.between?(0, 99)
        parts[key] = year
      end
      parts[:offset] ||= __zone_offset(parts[:zone]) if parts[:zone]
      parts
    end
  end
end
