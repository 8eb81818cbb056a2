# Dates count days across the calendar reform, and move and compare exactly.
require "date"

reform = Date.new(1582, 10, 4)
p reform + 1, reform.julian?, Date.valid_civil?(1582, 10, 10), Date.valid_civil?(1582, 10, 10, Date::ENGLAND)
p Date.new(2000, -1, -1).yday, Date.ordinal(2004, -1), Date.commercial(2020, 53, 7), Date.jd(0).to_s
p Date.new(2001, 1, 31) >> 1, Date.new(2004, 2, 29).next_year, Date.new(1900, 1, 1).then { [it.leap?, it.julian.leap?] }
p Date.new(2001, 2, 3) - Date.new(2000, 2, 3), Date.new(2001, 2, 3).step(Date.new(2001, 1, 20), -7).map(&:day)

time = DateTime.new(2001, 2, 3, 4, 5, 6.5r, "+09:00")
p time, time + 0.25, time - 1r / 7, time.new_offset(0), time.ajd, time.sec_fraction, time.to_time
p time == time.new_offset("-03:00"), time === time.to_date, {time => 1}[time.new_offset(0)]
p Marshal.load(Marshal.dump(time)), time.marshal_dump, Time.utc(2001, 2, 3, 4).to_datetime
p((time in {year: 2001, zone: "+09:00"}))

[[2001, 2, 29], [2001, 2, 3, 25], [2001, 2, 3.5, 1], ["2001"]].each do |parts|
  DateTime.new(*parts)
rescue ArgumentError, TypeError => e
  p [e.class, e.message]
end
