# What C writes to an `rb_io_t` changes its stream, also after it has called Ruby.
require_relative "../support/extension"
require_extension "streams.c"

reader, writer = IO.pipe
writer.autoclose = false
port = wrap_descriptor(Class.new(IO), writer.fileno)
p port.sync, port.path, write_buffered(port, "one\n"), reader.gets
port.close
p reader.read

File.open(__FILE__) do |file|
  file.gets
  adjust(file) { p it.lineno, it.sync, it.gets }
  p file.lineno, file.sync, file.binmode?
  5000.times { adjust(file) { it.sync = false } }
  p file.lineno
end

each_match("#{__dir__}/io_structure.r?") { |path, number| p File.basename(path), number }
$LOAD_PATH << __dir__
p find_file("io_structure.rb") == File.expand_path(__FILE__), find_file("absent.rb")
