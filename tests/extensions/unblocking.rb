# Exceptions, kills, wake-ups, signals and exit all reach a thread that is blocked in C.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "threads.c"

Thread.report_on_exception = false
reader, _writer = pipe = IO.pipe

def blocked(&) = Thread.new(&).tap { |thread| Thread.pass until thread.stop? }

attempt { blocked { read_unlocked(reader.fileno) }.tap { it.raise("interrupted") }.value }
p unblocked?
p blocked { read_unlocked(reader.fileno) }.kill.value, unblocked?
p blocked { read_unlocked(reader.fileno) }.wakeup.value, unblocked?
attempt { blocked { pause_unlocked }.tap { it.raise("out of a system call") }.value }

started = Queue.new
spinning = Thread.new { (started << true) && spin }
started.pop
attempt { spinning.tap { it.raise("out of a loop") }.value }

trap(:USR1) { raise "signalled" }
Thread.new do
  Thread.pass until Thread.main.stop?
  Process.kill(:USR1, Process.pid)
end
attempt { read_unlocked(reader.fileno) }

blocked { read_unlocked(pipe.first.fileno) }
