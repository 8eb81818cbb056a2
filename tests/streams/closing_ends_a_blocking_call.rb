# Closing a stream raises in the threads that are blocked in a read or a write of it.
require "io/nonblock"

def closed_under(io, &)
  io.nonblock = false
  thread = Thread.new(&)
  thread.report_on_exception = false
  Thread.pass until thread.stop?
  io.close
  thread.value
rescue IOError => e
  e.message
end

reader, _writer = IO.pipe
p closed_under(reader) { reader.gets }
_reader, writer = IO.pipe
p closed_under(writer) { writer.write("x" * 1_000_000) }
