# Exception#== asks an object of another class for its `exception`.
error = IOError.new("a")
stand_in = ->(answer) { Object.new.tap { _1.define_singleton_method(:exception) { answer } } }
p [error, IOError.new("a"), IOError.new("b"), EOFError.new("a"), 1].map { error == stand_in.(_1) }
p error == 1, error == EOFError.new("a"), IOError.new == IOError
