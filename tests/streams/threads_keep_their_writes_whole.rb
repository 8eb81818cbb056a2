# Long writes from several threads to one pipe do not mix, whether or not it blocks.
require "io/nonblock"

[true, false].each do |nonblock|
  reader, writer = IO.pipe
  writer.nonblock = reader.nonblock = nonblock
  writers = %w[a b c].map { |letter| Thread.new { 3.times { writer.write(letter * 100_000, "\n") } } }
  lines = Array.new(9) { reader.gets }
  writers.each(&:join)
  p lines.map { [it.squeeze, it.size] }.tally.sort
end
