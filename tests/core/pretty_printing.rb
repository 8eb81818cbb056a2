# `pp` breaks what does not fit in 79 columns, outermost first.
ENV.delete("COLUMNS")
Pair = Struct.new(:left, :right)
Point = Data.define(:x, :y)
words = %w[alpha beta gamma delta epsilon zeta eta theta iota kappa lambda]

p pp, pp(1), pp(nil, "", [], {})
pp words, words.first(9)
pp({ name: "x", "odd key": words, 1 => { nested: [words.first(3), { deep: words }] }, words => :value })
pp Pair.new(words, Pair.new(1, 2)), Point.new(words.first(8), "two\nlines"), words.to_set
pp "#{"a" * 50}\n#{"b" * 50}\n"
(73..76).each { |size| pp [["x" * (size - 3), 1]] }
pp words.push(words)
