# The receiver and the arguments are evaluated left to right, each keeping its value.
def list(*all, **keys) = [all, keys]
a = 1
p list(a, a += 1, a, key: a += 1, other: a)
p a + (a = 10), [a, a = 20, a]
items = [1, 2]
p list(*items, items.pop)
text = "first"
p text.+(text = "second"), text
