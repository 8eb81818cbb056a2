# Ractors that take random steps at the same time see nothing wrong. Pass a first and a last seed, and a number of steps.
require_relative "crowd"

first, last, steps = ARGV.empty? ? [1, 3, 60] : ARGV.map(&:to_i)
(first..last).each { p [it, Crowd.run(it, steps)] }
