# `full_message` shows the backtrace and every cause.
def fail_twice
  raise KeyError, "inner\nsecond line"
rescue KeyError
  raise "outer"
end
begin
  fail_twice
rescue RuntimeError => e
  puts e.full_message(highlight: false), e.full_message(highlight: false, order: :bottom)
  p e.cause, e.cause.detailed_message(highlight: true), e.backtrace_locations.map(&:lineno)
end
p RuntimeError.new("").detailed_message, IOError.new.message
