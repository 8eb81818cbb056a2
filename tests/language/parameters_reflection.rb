# `parameters` and `arity` describe every kind of parameter.
def everything(a, b = 1, *c, d, e:, f: 2, **g, &h) = [a, b, c, d, e, f, g, h]
def keyed(a, b:) = [a, b]
def optional(a: 1) = a
%i[everything keyed optional].each { |name| p [method(name).arity, method(name).parameters] }
p proc { |a, b = 1| [a, b] }.parameters, ->(a, b = 1) { [a, b] }.parameters
