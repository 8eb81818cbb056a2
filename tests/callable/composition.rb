# Procs curry and compose.
require_relative "../support/attempt"

add = ->(a, b, c = 0) { a + b + c }
double = proc { it * 2 }
p add.curry[1][2], add.curry(3)[1, 2][3], (add >> double).call(1, 2), (double << add).call(3, 4)
p (add >> double).lambda?, (double >> add).lambda?, add.dup == add
attempt { add.curry(4) }
attempt { add >> 1 }
attempt { lambda(&double) }
