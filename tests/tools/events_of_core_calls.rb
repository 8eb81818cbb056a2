# An exception is reported inside the core method that raises it, and after `raise` has returned.
def events(*names, &)
  seen = []
  TracePoint.new(*names) { seen << [it.event, it.method_id] if it.method_id != :events }.enable(&)
  seen
end

def quietly
  yield
rescue StandardError
  nil
end

shown = %i[/ raise quietly method_missing]
[-> { 1 / 0 }, -> { raise "no" }, -> { 1.absent }].each do |failure|
  p(events(:c_call, :c_return, :raise) { quietly(&failure) }.select { |event, name| event == :raise || shown.include?(name) })
end
p(events(:raise, :fiber_switch) { quietly { Fiber.new { raise "no" }.resume } }.map(&:first))
