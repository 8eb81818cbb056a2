# Symbol.all_symbols has the names in code that has not run, so running it adds none.
def never_run_before(only_a_parameter) = [:only_a_literal, only_a_parameter]

before = Symbol.all_symbols
p before.map(&:name).grep(/\Aonly_a_/).sort
never_run_before(1)
GC.start
[3, 1].each_slice(1).sum([])
p Symbol.all_symbols - before
