# `load` runs a file every time, inside a module if given one.
wrapper = Module.new
2.times { load "fixtures/book.rb", wrapper }
p wrapper.constants, defined?(Shelf)
