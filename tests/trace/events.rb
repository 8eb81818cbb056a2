# TracePoint reports lines, calls and exceptions, also in frames that were running or compiled before it began.
def count_to(limit)
  i = 0
  while i < limit
    i += 1
  end
  return :many if limit > 1

  :few
end

def fail_inside
  [1].each do |x|
    raise ArgumentError, "no #{x}"
  end
rescue ArgumentError
  :rescued
end

def show(*events, **options, &)
  seen = []
  TracePoint.new(*events) { seen << yield_details(it) }.enable(**options, &)
  p seen
end

def yield_details(point)
  value = point.return_value if %i[return b_return c_return].include?(point.event)
  value = point.raised_exception.message if %i[raise rescue].include?(point.event)
  [point.event, point.lineno, point.method_id, value].compact
end

2000.times { count_to(2) }
show(:line, :call, :return, target: method(:count_to)) { count_to(2) }
show(:call, :return) { count_to(1) }
show(:b_call, :b_return, :raise, :rescue, target: method(:fail_inside)) { fail_inside }
show(:raise) { fail_inside }
show(:c_call, :c_return) { "a".upcase.size + 1 }
show(:line, target: method(:count_to), target_line: 5) { count_to(3) }
show(:class, :end) { eval("class Traced\nend") }

lines = []
outer = TracePoint.new(:line) { lines << it.lineno if it.path == __FILE__ }
instance_exec { catch(:unused) { outer.enable } }
total = count_to(0)
outer.disable
p lines, total, count_to(2)

TracePoint.new(:line) { it.binding.local_variable_set(:i, 9) }.enable(target: method(:count_to), target_line: 5) do
  p count_to(5)
end

calls = []
set_trace_func(proc { |event, _, line, name, _, owner| calls << [event, line, name, owner] if name == :count_to })
count_to(0)
set_trace_func(nil)
p calls
