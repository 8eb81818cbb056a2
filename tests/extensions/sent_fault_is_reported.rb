# With an extension loaded, a SIGSEGV that a process sends still ends the program with a report.
require_relative "../support/extension"
require_extension "unwinding.c"

reader, writer = IO.pipe
child = fork do
  Process.setrlimit(:CORE, 0)
  STDERR.reopen(writer)
  Process.kill(:SEGV, $$)
  sleep 5
end
writer.close
p reader.read.include?("[BUG] Segmentation fault"), Process.wait2(child).last.signaled?
