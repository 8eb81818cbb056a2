# A trapped signal runs its handler; an untrapped one raises in the main thread.
require_relative "../support/attempt"

p trap("USR1") { |number| puts Signal.signame(number) }
Process.kill(:USR1, Process.pid)
p trap("USR1", "DEFAULT").class
%w[USR1 TERM].each do |name|
  Process.kill(name, Process.pid)
  sleep 5
rescue SignalException => e
  p e
end
attempt { trap("SEGV") { nil } }
attempt { trap("NOPE") { nil } }
