# A decimal that is written as a tie is rounded to even, on whichever side of it the Float lies, up to 14 digits.
numbers = [2.675, 57.035, 94.965, 16.45, -431.725, 0.125, 0.005, 0.015, 9.995, 1.005, 605300724808.095, 8160530072480.095]
puts numbers.map { format("%.2f %.1f %.2e %.3g %.15f", *[it] * 5) }
puts [2.6750001, 2.6749999, 0.0, 5e-324, 2.5e22, 1.15e-7].map { format("%.2f %.0e %.1e", it, it, it) }
