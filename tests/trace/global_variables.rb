# trace_var runs its commands, newest first, on each assignment, also in code that is already hot.
def assign(value) = $watched = value
500.times { assign(it) }

trace_var(:$watched) { p [:first, it] }
second = proc { |value| $watched = value * 2 }
trace_var(:$watched, second)
assign(1)
p $watched, untrace_var(:$watched, second).size
assign(5)
p untrace_var(:$watched).size
assign(6)
