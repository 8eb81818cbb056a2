# In a forked child, closures keep the variables of threads that no longer exist, and TOPLEVEL_BINDING those of the script.
script_local = "of the script"
closures = Queue.new
def wait_with(closures, *)
  text = "of a thread"
  closures << -> { text += "!" }
  sleep
end
Thread.new { wait_with(closures) }
closure = closures.pop
Thread.new do
  child = fork do
    Array.new(3) { Thread.new { Array.new(100) { it.to_s } } }.each(&:join)
    GC.start
    p closure.call, closure.call, script_local
    puts eval("TOPLEVEL_#{"BINDING"}").local_variable_get(:script_local)
  end
  Process.wait(child)
end.join
