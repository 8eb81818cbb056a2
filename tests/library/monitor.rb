# A Monitor can be entered again by its owner, and keeps its depth across a wait.
require "monitor"
require_relative "../support/attempt"

monitor = Monitor.new
condition = monitor.new_cond
attempt { monitor.exit }
monitor.synchronize do
  monitor.synchronize do
    p Thread.new { [monitor.try_enter, monitor.mon_locked?, monitor.mon_owned?] }.value
    Thread.new { monitor.synchronize { condition.signal } }
    p condition.wait, condition.wait(0.001)
  end
  p monitor.mon_owned?
end
p monitor.mon_locked?, Thread.new { monitor.enter }.join && monitor.try_enter
