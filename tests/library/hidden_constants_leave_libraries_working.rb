# Native code raises its own errors while the program has removed or replaced their constants.
require "json"
require "strscan"
require "yaml"
require "date"

def without(scope, name, stub = nil)
  kept = scope.send(:remove_const, name)
  scope.const_set(name, stub) if stub
  yield kept
rescue StandardError => e
  p e.class
ensure
  scope.send(:remove_const, name) if stub
  scope.const_set(name, kept)
end

[nil, 1, Module.new].each do |stub|
  without(JSON, :NestingError, stub) { JSON.parse("[[[1]]]", max_nesting: 1) }
  without(Object, :StringScanner, stub) { it.new("").unscan }
  without(Date, :Error, stub) { Date.new(2001, 2, 30) }
  without(Object, :Math, stub) { it.sqrt(-1) }
  without(Object, :ClosedQueueError, stub) { Queue.new.close << 1 }
  without(Encoding, :ConverterNotFoundError, stub) { "é".encode("UTF-7") }
  without(Object, :Set, stub) { p Marshal.load(Marshal.dump(Object.new)).class }
end
