# Tracepoints and event hooks made in C see methods that were already hot.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "tools.c"

class Integer
  def doubled
    self * 2
  end
end

def failing
  raise IOError, "traced"
rescue IOError
  :rescued
end

5000.times(&:doubled)
traced { 4.doubled && failing }.each { p it }
p receivers { 1.doubled.doubled }

attempt { traced { raise "ends the trace" } }
p traced { nil }.size
