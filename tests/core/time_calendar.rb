# Times convert between instants and calendar fields, in any zone.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
time = Time.utc(2024, "feb", 29, 13, 5, 9, 120_000)
p time, time.to_a, time.to_f, time.subsec, time + 86_400.5, time - (time - 1.5), time.round, time.getlocal, time.getlocal("+05:30"), time.iso8601(3)
p Time.local(2024, 3, 10, 2, 30), Time.local(2024, 7).zone, Time.at(-1, 5, :nsec, in: "Z"), Time.utc(-1, 2, 31), Time.at(1r / 3).utc
p Time.new("2020-01-02 03:04:05.5 -02:00"), Time.new(2020, 1, 2, in: "A"), time <=> time + 1, time == time.getlocal, time.deconstruct_keys(%i[year mon])
puts time.strftime("%Y %C %y %m %-m %_m %B %^b %d %e %j %H %I %l %M %S %L %6N %p %P %#p %A %a %u %w %G %V %U %W %s %Z %% %Q %10A %010d")
puts time.getlocal(-3600).strftime("%z %:z %::z %_10z %c %D %F %T %R %r %v"), Time.utc(2021, 1, 3).strftime("%G-%V")
[[2020, 13], [2020, 1, 32], [2020, 1, 1, 25], [2020, 1, 1, 0, 60]].each { |fields| show { Time.utc(*fields) } }
show { time + time }
show { time + "1" }
show { time.getlocal("+1") }
