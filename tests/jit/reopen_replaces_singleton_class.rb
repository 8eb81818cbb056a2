# IO#reopen takes an object's singleton class away, under code that was compiled for it.
def ask(io) = io.answer
io = File.new(__FILE__)
io.define_singleton_method(:answer) { :old }
p Array.new(20_000) { ask(io) }.uniq
File.open(__FILE__) { io.reopen(_1) }
p((ask(io) rescue $!.class))
io.define_singleton_method(:answer) { :new }
p Array.new(20_000) { ask(io) }.uniq
io.close
