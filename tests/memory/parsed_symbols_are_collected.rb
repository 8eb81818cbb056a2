# The Symbols that JSON and Marshal make from their input are freed. (modes: interpreted, eager)
require "json"

before = Symbol.all_symbols.size
5000.times do |number|
  JSON.parse(%({"key#{number}": 1}), symbolize_names: true)
  name = format("name%05d", number)
  Marshal.load("\x04\b:\x0e#{name}")
  Marshal.load("\x04\bc\x0e#{name.capitalize}")
rescue ArgumentError
  next
end
GC.start
p Symbol.all_symbols.size - before < 1000
