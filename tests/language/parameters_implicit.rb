# `it` and numbered parameters stand for a block's arguments.
p [[1, 2]].map { it }, [[1, 2]].map { _1 }, [[1, 2]].map { _1 + _2 }
p [[1, 2]].map { it.map { it * 2 } }
p proc { it }.arity, proc { [_1, _3] }.arity
it = :local
p [1].map { it }
