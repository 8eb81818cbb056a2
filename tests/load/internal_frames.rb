# A method in an `<internal:` file, as RubyGems' `require` is, is placed at the line that called it.
eval("def hidden = caller(0)", nil, "<internal:sample>")
puts hidden

require "rubygems"
begin
  require "no/such/file"
rescue LoadError => e
  p e.backtrace_locations.map(&:path).uniq
end
