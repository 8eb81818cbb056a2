# `raise` gives the backtrace to an exception's own `set_backtrace`, unless it has one.
class Watched < StandardError
  def set_backtrace(lines)
    p lines
    super
  end
end

error = Watched.new
2.times do
  raise error
rescue Watched => e
  p e.backtrace, e.backtrace_locations.map(&:lineno)
end
