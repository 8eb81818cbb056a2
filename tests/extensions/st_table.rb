# An st_table keeps its order through growth, deletion and copying, under any kind of key.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "tables.c"

p squares(0, 1), squares(4, 1), squares(10_000, 2500)
p tally_ignoring_case(%w[One two ONE three Two one])
p first_and_last_by_digit([*95..130])

hash = { a: 1, b: 2, c: 3 }
p prune(hash, &:even?)
attempt { prune(hash) { hash[:added] = 1 } }
p hash.merge!(later: 4)
