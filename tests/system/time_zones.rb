# Times keep exact fractions and huge years, follow TZ across transitions, and consult timezone objects.
require_relative "../support/attempt"

ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
p Time.local(2024, 3, 10, 2, 30), Time.local(2024, 11, 3, 1, 30), Time.local(0, 30, 1, 3, 11, 2024, nil, nil, true, nil)
p Time.at(1_720_000_000).then { [it.zone, it.dst?, it.utc_offset] }
p Time.at(0.1, in: "Z").subsec
p Time.at(1r / 3, in: "Z") + (2r / 3), Time.at(-0.5).to_i, Time.at(1.25).round(1).subsec, Time.at(2**70, in: "Z"), Time.utc(10**20).to_i
p Time.at(0, in: 7r / 2).utc_offset, Time.at(0, in: "-00:00").utc?, Time.at(0, in: "+01:02:03"), Time.at(1, 5, :nsec).hash == Time.at(1, 5, :nsec, in: "Z").hash

Zone = Struct.new(:name, :offset) do
  def utc_to_local(time) = time + offset
  def local_to_utc(time) = time - offset
  def abbr(_time) = name[0, 3].upcase
  def dst?(time) = time.month == 7
end
zone = Zone.new("Kathmandu", 20_700)
time = Time.new(2020, 7, 1, in: zone)
p time, time.zone.name, time.dst?, (time + (86_400 * 40)).dst?, time.strftime("%Z %::z"), Time.at(0).getlocal(zone)

class ZonedTime < Time
  def self.find_timezone(name) = Zone.new(name, 3600)
end
p Marshal.load(Marshal.dump(ZonedTime.at(0, in: "Berlin"))).then { [it.class, it.zone.name, it.hour] }
[Time.at(1, 123_456_789, :nsec, in: "+09:00"), Time.utc(100_000), Time.utc(-5), Time.at(1r / 7, in: "Z")].each do |original|
  p Marshal.dump(original), Marshal.load(Marshal.dump(original)) == original
end

["2020", "2020-12-24T15:56:57.25Z", "2020-12-25 00:56:17 +09", "2020-12", "20-12-25 00:00:00", "2020-1-25 00:00:00",
 "2020-12-25 00:56", "2020-12-25 24:01:00", "2020-12-25 00:00:00. Z", "2020-12-25 00:00:00 Z x", " 2020"].each { |text| attempt { Time.new(text) } }
["2020-02-03T:00:00Z", "-120-01-01 01:02:03Z", "+-1", "2020-12 - 00:56:17 +09:00"].each { |text| attempt { Time.new(text) } }
p Time.utc(2021, 1, 3).strftime("%-10z|%_10:z|%::::z|%010c|%#Z|%^-a|%3N|%-L|%E|%_-5d")
