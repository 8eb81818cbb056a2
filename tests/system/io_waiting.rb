# A blocked stream times out, lets other threads run, and can be interrupted or closed.
require_relative "../support/attempt"

def blocked(&) = Thread.new(&).tap { |thread| Thread.pass until thread.stop? }

reader, writer = IO.pipe
reader.timeout = 0.01
attempt { reader.read(1) }
p reader.wait_readable(0), reader.wait(IO::READABLE, 0), writer.wait(IO::WRITABLE, 0), IO.select([reader], nil, nil, 0)
reader.timeout = nil
attempt { reader.read_nonblock(1) }

thread = blocked { attempt { reader.gets } }
thread.raise("stop")
thread.join
writer.puts "line"
p reader.gets

large = "x" * 300_000
thread = Thread.new { writer.write(large, "!") }
p reader.read(300_001)[-2..], thread.value

thread = blocked { attempt { reader.read } }
reader.close
thread.join
attempt { writer.write("nobody") }

previous = trap("USR1") { raise "signalled" }
IO.pipe do |idle, _|
  Thread.new { Thread.pass until Thread.main.stop?; Process.kill("USR1", Process.pid) }
  attempt { idle.read }
end
trap("USR1", previous)

IO.popen(%w[tr a-z A-Z], "r+") do |child|
  child.puts "both ways"
  child.close_write
  p child.read
end
p $?.success?
IO.popen("-") { |child| child ? p(child.read) : print("from the child") }
