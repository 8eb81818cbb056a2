# Dates are written and read in each standard format, by a template, and by guessing.
require "date"

time = DateTime.new(2001, 2, 3, 4, 5, 6.789r, "-03:30")
puts time.strftime("%a %^B %-d %_5j %G-W%V-%u %U %I%P %3N %s %Q %z %::z %+ %q")
%i[iso8601 rfc3339 xmlschema rfc2822 httpdate jisx0301].each do |format|
  text = time.send(format)
  puts text, DateTime.send(format, text).inspect
end

p Date._strptime("12 Feb 68 1pm EST!", "%d %b %y %I%p %Z").sort, Date._strptime("13", "%m")
p Date.strptime("2001 04 6", "%Y %U %w"), DateTime.strptime("-1 +0900", "%s %z"), Date.strptime("20010203", "%Y%m%d")

"kept" =~ /kept/
["Sat Aug 28 21:45:09 JST 1999", "3rd Feb 2001 BC", "Feb 3, '01 10 p.m.", "H13.02.03", "2001/2/3", "3.2.2001",
 "20010203T040506.5+0900", "2001-W05-6", "2001-034", "10:20 Eastern Daylight Time", "--02-03", "nothing"].each do |text|
  p Date._parse(text).sort
end
p $~

["", "31 Feb 2001", "1" * 200].each do |text|
  Date.parse(text)
rescue ArgumentError => e
  p [e.class, e.message]
end
