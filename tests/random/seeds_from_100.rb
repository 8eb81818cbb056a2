# A hundred more random programs: as many as compile well within one test's time. (modes: interpreted, tiered)
require_relative "digests"
print_digests(100..199)
