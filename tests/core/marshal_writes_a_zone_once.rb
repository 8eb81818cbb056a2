# Times in one dump refer to one name of their zone.
dump = Marshal.dump([Time.utc(2020), Time.utc(2021)])
p dump, Marshal.load(dump).map { [it, it.zone, it.zone.frozen?] }
