require_relative "generator"

# Runs the program of each seed, and prints a digest of its results.
def print_digests(seeds)
  seeds.each do |seed|
    results = Class.new.tap { _1.class_eval(Generator.new(seed).program) }.new.run
    p [seed, results.join.bytes.inject { |digest, byte| (digest * 31 + byte) % 1_000_000_007 }]
  end
end
