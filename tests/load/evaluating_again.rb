# The same text is evaluated afresh each time: in its own scope and place, with its warnings, and with units of its own.
def with_a(text, a = 1) = eval(text)
def without_a(text) = eval(text)
def a = :method

p Array.new(4) { [with_a("a"), without_a("a"), with_a("a", it)] }
p Array.new(8) { eval("[__FILE__, __LINE__]", binding, "file#{it / 4}", it / 6) }
p Array.new(6) { eval("__ENCODING__".encode(it < 4 ? "UTF-8" : "US-ASCII")).name }
p Array.new(4) { |index| eval('/#{index}/o') }
def Warning.warn(message, **) = puts(message[/warning.*/])
4.times { eval("{b: 1, b: 2}") }

blocks = Array.new(4) { eval("proc { 1 }") }
calls = 0
TracePoint.new(:b_call) { calls += 1 }.enable(target: blocks.last) { blocks.each(&:call) }
p calls
