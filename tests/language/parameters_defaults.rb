# Defaults are evaluated at each call, left to right, and see earlier parameters.
def note(value) = p(value)
def chain(a, b = note(a + 1), c: note(b + 1), d: note(c + 1)) = [a, b, c, d]
def fresh(list = []) = list << 1
def early(value = (return :no_argument if self)) = value
p chain(1), chain(1, 10), chain(1, d: 0), chain(1, d: 0, c: 5)
p fresh, fresh, early, early(1)
