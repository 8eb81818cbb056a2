# What it costs to call a C extension's method, and for that to use the API. One case a process:
#
#   ruby c_calls.rb --list
#   ruby c_calls.rb empty     # prints: case, nanoseconds a call, checksum

CASES = {
  "empty" => "object.same(index)",
  "optional_argument" => "object.optional(index)",
  "typed_data" => "object.next",
  "read_string" => "object.length(text)",
  "new_string" => "object.text.bytesize",
  "new_data" => "Measured.new.next",
  "yield" => "object.yield(index) { it + 1 }",
  "call_back" => "object.call_back(index)"
}.freeze
CALLS = 100_000

if ARGV[0] == "--list"
  puts CASES.keys
  exit
end

call = CASES[ARGV[0]] or abort "usage: c_calls.rb --list | CASE"
require_relative "../tests/support/extension"
require_extension "measured.c"
Measured.class_eval { def twice(number) = number * 2 }
Object.class_eval <<~RUBY, __FILE__, __LINE__ + 1
  def pass(object, text)
    index = sum = 0
    sum += #{call} while (index += 1) <= CALLS
    sum
  end
RUBY

subjects = [Measured.new, +"text"]
samples = Array.new(101) do
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  pass(*subjects)
  (Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - start).fdiv(CALLS)
end
puts format("%s %.3f %d", ARGV[0], samples.sort[50], pass(*subjects))
