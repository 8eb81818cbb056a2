# Bytes that `write` accepted are written once, though a flush and a longer write were interrupted meanwhile.
require "timeout"

reader, writer = IO.pipe
filled = writer.write_nonblock("." * 1_000_000)
writer.sync = false
writer.write "accepted"
p((Timeout.timeout(0.05) { writer.flush } rescue $!.class))
p((Timeout.timeout(0.05) { writer.write("x" * 20_000) } rescue $!.class))
reader.read(filled)
writer.close
p reader.read
