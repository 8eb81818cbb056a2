# The debug inspector reads and writes the variables of frames that are compiled and inlined.
require_relative "../support/extension"
require_extension "tools.c"

def scope_with(name) = inspect_frames.filter_map { it[3] }.find { it.local_variable_defined?(name) }

def meddle
  p %i[pair rate count].map { scope_with(it).local_variable_get(it) }
  scope_with(:rate).local_variable_set(:rate, 100.5)
  scope_with(:count).local_variable_set(:count, 0)
  p inspect_frames.map { [it[0].base_label, it[1]] }.first(4)
  p inspect_frames.first.first.then { [it.path, it.lineno] }
end

def check(number) = number == 3000 && meddle

def scaled(number)
  pair = [number, number + 0.5]
  rate = number * 0.25
  check(number)
  pair.first + rate
end

def sum_scaled(count) = (1..2).sum { scaled(count) } + count

p (1..3000).map { sum_scaled(it) }.last(2)
