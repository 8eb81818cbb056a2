# Reading the standard formats. A pattern's named groups are the parts that it gives.
class Date
  class << self
    def _iso8601(text, limit: 128)
      __read(text, limit) do |source|
        zone = /(?<zone>z|[-+]\d+(?::?\d{2})?)?/i
        basic_zone = /(?<zone>z|[-+]\d+)?/i
        extended = /\A\s*(?:(?:(?<year>[-+]?\d{2,})|-)-(?<mon>\d{2})?(?:-(?<mday>\d{2}))?|
                            (?<year>[-+]?\d{2,})?-(?<yday>\d{3})|
                            (?<cwyear>\d{4}|\d{2})?-w(?<cweek>\d{2})-(?<cwday>\d)|-w-(?<cwday>\d))
                    (?:t(?<hour>\d{2}):(?<min>\d{2})(?::(?<sec>\d{2})(?:[,.](?<sec_fraction>\d+))?)?#{zone})?\s*\z/iox
        basic = /\A\s*(?:(?:(?<year>\d{4}|\d{2})|--)(?:(?<mon>\d{2})|-)(?<mday>\d{2})|
                         (?<year>\d{4}|\d{2})(?<yday>\d{3})|-(?<yday>\d{3})|
                         (?<cwyear>\d{4}|\d{2})w(?<cweek>\d{2})(?<cwday>\d)|-w(?:(?<cweek>\d{2})|-)(?<cwday>\d))
                 (?:t?(?<hour>\d{2})(?<min>\d{2})(?:(?<sec>\d{2})(?:[,.](?<sec_fraction>\d+))?)?#{basic_zone})?\s*\z/iox
        time = /\A\s*(?<hour>\d{2})(?::(?<min>\d{2})(?::(?<sec>\d{2})(?:[,.](?<sec_fraction>\d+))?#{zone})?|
                   (?<min>\d{2})(?:(?<sec>\d{2})(?:[,.](?<sec_fraction>\d+))?#{basic_zone})?)\s*\z/iox
        found = extended.match(source)
        
        __parts(found || basic.match(source) || time.match(source), 69)
      end
    end

    def _rfc3339(text, limit: 128)
      __read(text, limit) do |source|
        __parts(/\A\s*(?<year>-?\d{4})-(?<mon>\d{2})-(?<mday>\d{2})[t\s](?<hour>\d{2}):(?<min>\d{2}):(?<sec>\d{2})
                 (?:\.(?<sec_fraction>\d+))?(?<zone>z|[-+]\d{2}:\d{2})\s*\z/ix.match(source), nil)
      end
    end

    def _xmlschema(text, limit: 128)
      __read(text, limit) do |source|
        time = /(?<hour>\d{2}):(?<min>\d{2}):(?<sec>\d{2})(?:\.(?<sec_fraction>\d+))?/
        __parts(/\A\s*(?:(?<year>-?\d{4,})(?:-(?<mon>\d{2})(?:-(?<mday>\d{2}))?)?(?:t#{time})?|#{time}|
                         --(?<mon>\d{2})(?:-(?<mday>\d{2}))?|---(?<mday>\d{2}))
                 (?<zone>z|[-+]\d{2}:\d{2})?\s*\z/iox.match(source), nil)
      end
    end

    def _rfc2822(text, limit: 128)
      __read(text, limit) do |source|
        __parts(/\A\s*(?:(?<wday>#{__short_days})\s*,\s+)?(?<mday>\d{1,2})\s+(?<mon>#{__short_months})\s+
                 (?<year>-?\d{2,})\s+(?<hour>\d{2}):(?<min>\d{2})(?::(?<sec>\d{2}))?\s*
                 (?<zone>[-+]\d{4}|[a-z]+\b)\s*\z/iox.match(source), 50)
      end
    end
    alias _rfc822 _rfc2822

    def _httpdate(text, limit: 128)
      __read(text, limit) do |source|
        time = /(?<hour>\d{2}):(?<min>\d{2}):(?<sec>\d{2})/
        current = /\A\s*(?<wday>#{__short_days})\s*,\s+(?<mday>\d{2})\s+(?<mon>#{__short_months})\s+(?<year>-?\d{4})\s+
                   #{time}\s+(?<zone>gmt)\s*\z/iox
        rfc850 = /\A\s*(?<wday>#{DAYNAMES.join("|")})\s*,\s+(?<mday>\d{2})\s*-\s*(?<mon>#{__short_months})\s*-\s*
                  (?<year>\d{2})\s+#{time}\s+(?<zone>gmt)\s*\z/iox
        asctime = /\A\s*(?<wday>#{__short_days})\s+(?<mon>#{__short_months})\s+(?<mday>\d{1,2})\s+#{time}\s+
                   (?<year>\d{4})\s*\z/iox
        __parts(current.match(source) || rfc850.match(source) || asctime.match(source), 69)
      end
    end

    def _jisx0301(text, limit: 128)
      __read(text, limit) do |source|
        found = /\A\s*(?<era>[mtshr])?(?<year>\d{2})\.(?<mon>\d{2})\.(?<mday>\d{2})
                 (?:t(?:(?<hour>\d{2}):(?<min>\d{2})(?::(?<sec>\d{2})(?:[,.](?<sec_fraction>\d*))?)?
                 (?<zone>z|[-+]\d{2}(?::?\d{2})?)?)?)?\s*\z/ix.match(source)
        found ? __parts(found, nil).tap { it[:year] += __era_base(found[:era] || "h") } : _iso8601(source, limit:)
      end
    end

    def __short_days = ABBR_DAYNAMES.join("|")
    def __short_months = ABBR_MONTHNAMES.compact.join("|")
    def __weekday_named(name) = ABBR_DAYNAMES.index(name[0, 3].capitalize)
    def __month_named(name) = ABBR_MONTHNAMES.index(name[0, 3].capitalize)
    def __fraction(digits) = Rational(digits.to_i, 10**digits.size)

    def __checked(text, limit)
      text = "" + text unless String === text
      if limit && text.bytesize > limit
        raise ArgumentError, "string length (#{text.bytesize}) exceeds the limit #{limit}"
      end
      raise ArgumentError, "invalid string (not ASCII compatible)" unless text.encoding.ascii_compatible?

      text
    end

    def __read(text, limit) = text.nil? ? {} : __matching { yield __checked(text, limit) }

    # A year of fewer than four digits is in the twentieth century from `pivot` on.
    def __parts(found, pivot)
      parts = {}
      found&.named_captures(symbolize_names: true)&.each do |key, text|
        next if text.nil? || key == :era

        parts[key] = case key
                     when :zone then text
                     when :sec_fraction then __fraction(text)
                     when :wday then __weekday_named(text)
                     when :mon then __month_named(text) || text.to_i
                     when :year, :cwyear
                       text.to_i + (pivot && text.size < 4 ? (text.to_i >= pivot ? 1900 : 2000) : 0)
                     else text.to_i
                     end
      end
      parts[:offset] = __zone_offset(parts[:zone]) if parts[:zone]
      parts
    end
  end
end
