# Times every String, Array, Hash, Set and Integer method at two sizes under two Rubies, and lists those whose
# cost grows faster under the first. The operations are in growth_rows.txt. It fails if any is listed.
#
#   ruby bench/growth.rb 'target/release/boule --disable-jit' ruby [PATTERN] [--all]
require "open3"

STEP = 16
# A row is timed at SMALL and STEP times that. If the peer's cost hardly grows there, it is timed again from LARGE,
# where even a copy of the receiver shows.
SMALL = 500
LARGE = 16_000
TOLERANCE = 3

def text(piece, size) = (piece * (size / piece.size)).tap(&:valid_encoding?)

RECEIVERS = {
  "ascii" => [String, ->(size) { text("abc de,f0\n", size) }],
  "utf8" => [String, ->(size) { text("abc dé,f0\n", size) }],
  "binary" => [String, ->(size) { text("abc d\xE9,f0\n".b, size) }],
  "utf32" => [String, ->(size) { text("abc dé,f0\n".encode("UTF-32LE"), size) }],
  "integers" => [Array, ->(size) { Array.new(size) { it * 7919 % size } }],
  "strings" => [Array, ->(size) { Array.new(size) { "é#{it * 7919 % size}" } }],
  "pairs" => [Array, ->(size) { Array.new(size) { [it, it] } }],
  "hash" => [Hash, ->(size) { (0...size).to_h { [it, it] } }],
  "text_keys" => [Hash, ->(size) { (0...size).to_h { ["é#{it}", it] } }],
  "emptied" => [Hash, ->(size) { (0...size).to_h { [it, it] }.tap { |all| 1.upto(size - 2) { all.delete(it) } } }],
  "set" => [Set, ->(size) { Set.new(0...size) }],
  "big" => [Integer, ->(size) { 7**size }],
  "negative" => [Integer, ->(size) { -(7**size) }]
}.freeze

# `x.{a b}` stands for `x.a` and `x.b`.
def expand(code)
  choices = code.match(/\.\{([^}]+)\}/) or return [code]
  choices[1].split.flat_map { expand("#{choices.pre_match}.#{it}#{choices.post_match}") }
end

# Each is the name of a receiver, and code.
def rows
  kinds = nil
  File.readlines(File.join(__dir__, "growth_rows.txt"), chomp: true, encoding: "UTF-8").flat_map do |line|
    kinds = line.split.drop(1) if line.start_with?("==")
    line.match?(/\A(==|#|\z)/) ? [] : kinds.product(expand(line))
  end
end

def cpu_seconds = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

# The least of a few timings, each long enough for the clock.
def seconds_per_run(job, *arguments)
  timing = ->(runs) { cpu_seconds.then { |start| job.call(runs, *arguments) || (cpu_seconds - start) } }
  runs = 1
  first = timing.call(runs)
  return first if first > 0.02

  runs *= 4 while (taken = timing.call(runs)) < 0.0001
  [taken, timing.call(runs)].min / runs
end

# Reads rows from the standard input, and prints the growth of each.
def measure(size)
  $VERBOSE = nil
  made = Hash.new { |known, (kind, count)| known[[kind, count]] = Array.new(2) { RECEIVERS[kind][1].call(count) } }
  $stdin.set_encoding("UTF-8").each_line(chomp: true) do |line|
    kind, code = line.split("\t")
    job = eval("->(runs, x, y, n) { _kept = (#{code}) while (runs -= 1) >= 0 }")
    small, large = [size, size * STEP].map do |count|
      original, twin = made[[kind, count]]
      seconds_per_run(job, kind == "emptied" ? original : original.dup, twin, count)
    end
    puts large / small
  end
end

def growths(ruby, rows, size)
  input = rows.map { "#{it.join("\t")}\n" }.join
  output, status = Open3.capture2(*ruby.split, __FILE__, "--measure", size.to_s, stdin_data: input)
  abort "#{ruby} failed at: #{rows[output.lines.size].join(": ")}" unless status.success?
  rows.zip(output.split.map(&:to_f)).to_h
end

# A fixed cost hides part of a linear growth, so a peer that clearly grows counts as linear at least.
def worse?(ours, theirs) = ours > TOLERANCE * [theirs, theirs > 4 ? STEP : 1].max

def compare(ruby, peer, rows, size, theirs)
  ours = growths(ruby, rows, size)
  2.times do
    doubtful = rows.select { worse?(ours[it], theirs[it]) }
    ours.merge!(growths(ruby, doubtful, size)) { |_, *both| both.min }
    theirs = theirs.merge(growths(peer, doubtful, size)) { |_, *both| both.max }
  end
  rows.map { [*it, ours[it], theirs[it]] }
end

def uncovered(rows)
  rows.group_by { RECEIVERS[it[0]][0] }.flat_map do |owner, own_rows|
    code = own_rows.map(&:last).join("\n")
    names = owner.public_instance_methods(false) | (owner.public_instance_methods - Object.public_instance_methods)
    names.reject { code.match?(/\.#{Regexp.escape(it)}(?![\w?!=@<>*])/) }.sort.map { "#{owner}##{it}" }
  end
end

def sweep(ruby, peer, pattern, shows_all)
  chosen = rows.select { it.join(" ").match?(pattern) }
  theirs = growths(peer, chosen, SMALL)
  flat, growing = chosen.partition { theirs[it] < 4 }
  results = compare(ruby, peer, growing, SMALL, theirs) + compare(ruby, peer, flat, LARGE, growths(peer, flat, LARGE))
  worse = results.select { worse?(*it.last(2)) }
  (shows_all ? results : worse).each do |kind, code, ours, peers|
    puts format("%8.1fx %8.1fx  %-9s %s", ours, peers, kind, code)
  end
  puts "#{worse.size} of #{results.size} rows grow faster than under #{peer}, for #{STEP} times the size"
  puts "Not covered: #{uncovered(rows).then { it.empty? ? "none" : it.join(" ") }}"
  worse.empty?
end

if ARGV[0] == "--measure"
  measure(Integer(ARGV[1]))
else
  shows_all = ARGV.delete("--all")
  abort "usage: #{$0} RUBY PEER [PATTERN] [--all]" unless ARGV.size.between?(2, 3)
  exit sweep(ARGV[0], ARGV[1], Regexp.new(ARGV[2] || ""), shows_all)
end
