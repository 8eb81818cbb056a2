# C reads and writes descriptors, and waits for them while other threads run.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "streams.c"

reader, writer = IO.pipe
writer.sync = false
writer << "buffered, "
p readable_within?(reader, 0.01), write_directly(writer, "direct"), readable_within?(reader, 5), read_directly(reader)

waiting = Thread.new { read_directly(reader) }
Thread.pass until waiting.stop?
write_directly(writer, "awaited")
p waiting.value

attempt { read_directly(writer) }
attempt { write_directly(reader, "") }

writer << "one\ntwo\n"
writer.close
copy_lines(reader, $stdout)
attempt { read_directly(reader) }

file = open_directly(__FILE__)
p file.class, file.path, file.close_on_exec?, file.read(9)
attempt { open_directly("absent") }
