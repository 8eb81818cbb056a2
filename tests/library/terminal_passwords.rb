# A password is one line whatever `$/` is, and `raw` checks its options before its stream.
require "io/console"
require "pty"
require_relative "../support/attempt"

$VERBOSE = nil
$/ = "."
PTY.open do |master, slave|
  master.write("a.b\n")
  p slave.getpass
end

attempt { IO.pipe { |reader, _| reader.raw!(minimum: 1) } }
