# In a zone that lists leap seconds, the count of seconds includes them, in UTC and at fixed offsets too.
require "tempfile"

code = <<~RUBY
  p Time.at(78_796_800), Time.at(78_796_800).utc, Time.at(78_796_801, in: "+01:00"), Time.at(94_694_401).utc
  p [59, 60].map { Time.utc(1972, 12, 31, 23, 59, it).to_i }, Time.utc(1972, 12, 30, 23, 59, 60)
  p Time.local(2020).to_i, Time.utc(1972, 7) - Time.utc(1972, 6, 30), Marshal.load(Marshal.dump(Time.at(15e8))).to_i
RUBY

# Five hours behind UTC, with the two leap seconds of 1972, in the format of RFC 8536.
Tempfile.create do |zone|
  zone.write ["TZif", 0, 0, 2, 0, 1, 4].pack("a20N6"), [-18_000, 0, 0, "EST"].pack("l>CCZ*")
  zone.write [78_796_800, 1, 94_694_401, 2].pack("N*")
  zone.flush
  puts IO.popen([{ "TZ" => zone.path }, RbConfig.ruby, "-e", code], &:read)
end
