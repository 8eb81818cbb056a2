# A hundred more random programs: as many as compile well within one test's time. (modes: interpreted, eager, tiered)
require_relative "digests"
print_digests(200..299)
