# Random programs give CRuby's results. Pass a first and a last seed to try others.
require_relative "digests"
print_digests(ARGV.empty? ? [*1..12, 21] : Range.new(*ARGV.map(&:to_i)))
