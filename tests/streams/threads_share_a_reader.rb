# Threads that read one stream all come to its end, and between them get each byte once.
require "tempfile"

Tempfile.create do |file|
  File.write(file.path, "line\n" * 100)
  %w[r rt].each do |mode|
    File.open(file.path, mode) { |shared| p Array.new(6) { Thread.new { shared.read } }.sum { it.value.size } }
  end
end
