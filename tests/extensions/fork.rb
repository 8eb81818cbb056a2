# A child forked under C frames returns through them, though another thread was blocked in C.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "threads.c"

$stdout.sync = true
reader, writer = IO.pipe
waiting = Thread.new { read_unlocked(reader.fileno) }
Thread.pass until waiting.stop?

child = call_back(1) { fork }.first
unless child
  churn
  p waiting.alive?, call_back(2) { "child #{it}" }, Thread.new { call_back(2, &:succ) }.value
  attempt { call_back(1) { raise "in the child" } }
  exit 7
end
p Process.wait2(child).last.exitstatus

writer << "x"
p waiting.value
