# Native code raises its own errors while the program has removed or replaced their constants.
require "json"
require "strscan"
require "yaml"
require "date"
require "zlib"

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
  without(Zlib, :BufError, stub) { Zlib.inflate("x") }
  without(Object, :Zlib, stub) { p it.gunzip(it.gzip("a")) }
  without(Enumerator, :Lazy, stub) { p [1].lazy.map(&:succ).to_a }
  without(Object, :Math, stub) { it.sqrt(-1) }
  without(Object, :ClosedQueueError, stub) { Queue.new.close << 1 }
  without(Encoding, :ConverterNotFoundError, stub) { "é".encode("UTF-7") }
  without(Object, :Set, stub) { p Marshal.load(Marshal.dump(Object.new)).class }
end
