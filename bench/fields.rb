# What it costs to use the instance variables of objects that are not in the nearest cache. One case a process:
#
#   ruby fields.rb --list
#   ruby fields.rb read     # prints: case, nanoseconds an object, checksum

# Eight fields: too many for a 40-byte slot.
class Row
  def initialize(n) = (@a = @b = @c = @d = @e = @f = @g = @h = n)
  def read = @a + @d + @h
  def write = (@a = @d = @h = @b)
end

CASES = {
  "read" => ->(rows) { rows.sum { |row| row.read } },
  "write" => ->(rows) { rows.sum { |row| row.write } }
}.freeze

if ARGV[0] == "--list"
  puts CASES.keys
  exit
end

pass = CASES[ARGV[0]] or abort "usage: fields.rb --list | CASE"
rows = Array.new(200_000) { Row.new(_1) }.shuffle(random: Random.new(1))
samples = Array.new(101) do
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  pass.call(rows)
  (Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - start).fdiv(rows.size)
end
puts format("%s %.3f %d", ARGV[0], samples.sort[50], pass.call(rows))
