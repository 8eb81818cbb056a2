# Random programs give CRuby's results. Pass a first and a last seed to try others.
require_relative "generator"
seeds = ARGV.empty? ? [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 21] : Range.new(*ARGV.map(&:to_i))
seeds.each do |seed|
  results = Class.new.tap { _1.class_eval(Generator.new(seed).program) }.new.run
  p [seed, results.join.bytes.inject { |digest, byte| (digest * 31 + byte) % 1_000_000_007 }]
end
