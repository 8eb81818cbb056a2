# Anonymous rest, keyword rest and block parameters can be passed on.
def target(*list, **keys) = [list, keys, block_given? && yield]
def relay(*, **, &) = target(0, *, z: 9, **, &)
def wrap(*, **) = [[*], { ** }]
p relay, relay(1, a: 2) { 3 }, wrap(1, 2, a: 3)
