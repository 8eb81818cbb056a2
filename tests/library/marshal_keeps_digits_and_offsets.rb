# Marshal writes a Float's digits as `to_s` does, counts no encoding as depth, and keeps an unknown zone's offset.
p Marshal.dump([80_638_157_557.39062, 2.0**-25, -1.0e-7, 0.0001, 120.0])
p Marshal.load(Marshal.dump("é", 1))

class Zoned < Time
  def self.find_timezone(name) = raise(KeyError, name)
end
ENV["TZ"] = "JST-9"
dumped = Marshal.dump(Zoned.local(2024))
ENV["TZ"] = "UTC"
p Marshal.load(dumped).utc_offset
