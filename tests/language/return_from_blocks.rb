# `return` leaves the nearest lambda or method; `break` in a lambda returns from it.
def from_proc = [proc { return :proc }.call, :after]
def from_lambda = [-> { return :lambda }.call, :after]
def nested = [-> { [1, 2].each { |n| return n } }.call, :after]
def breaking = [-> { break :broke }.call, :after]
Object.define_method(:defined) { [1, 2].each { |n| return n, :pair } }
p from_proc, from_lambda, nested, breaking, defined
