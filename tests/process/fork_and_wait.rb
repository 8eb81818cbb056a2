# A forked child ends with its block, its status reaches the parent, and buffered output is written once.
def outcome(&) = Process.wait2(fork(&)).last.then { [it.exitstatus, it.termsig, it.success?, it.to_s.sub(/\d+/, "N")] }

print "once "
p $?, outcome { at_exit { puts "child's at_exit" } }
p outcome { exit 3 }, outcome { at_exit { puts "skipped" }; exit!(4) }
p outcome { Process.kill(:KILL, $$); sleep }

child = fork
exit!(5) unless child
p Process.wait(child) == child, $?.pid == child, $?.exitstatus, Thread.new { $? }.value

child = fork { sleep }
p Process.wait(child, Process::WNOHANG)
Process.kill(:KILL, child)
p Process.detach(child).value.signaled?

begin
  Process.wait
rescue Errno::ECHILD => error
  puts error.message
end

Process.singleton_class.prepend(Module.new { def _fork = super.tap { puts "heard in the child" if it == 0 } })
Process.wait(fork {})
