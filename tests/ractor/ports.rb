# Ports, monitors and `select`.
require_relative "../support/attempt"
Warning[:experimental] = false

port = Ractor::Port.new
port << 1 << 2
port.close
p port.frozen?, port.closed?, port.receive, port.receive
attempt { port.receive }
attempt { port << 3 }

port = Ractor::Port.new
p Ractor.new(port) { |theirs| [-> { theirs.receive }, -> { theirs.close }].map { it.call rescue $!.message } }.value
attempt { Ractor.select(1) }
attempt { Ractor.select }

waiting = Ractor.new { Ractor.receive }
p waiting.monitor(port), waiting.monitor(dropped = Ractor::Port.new)
waiting.unmonitor(dropped) << :go
p port.receive, waiting.value, waiting.monitor(port), port.receive
attempt { waiting << :again }

failing = Ractor.new { Thread.current.report_on_exception = false; Ractor.receive; raise KeyError, "planned" }
failing.monitor(port)
failing << :go
p port.receive
begin
  failing.join
rescue Ractor::RemoteError => e
  p e.message, e.cause, e.ractor == failing
end

ended = Ractor.new { [1] }
p Ractor.select(port, ended).then { |source, value| [source == ended, value] }, ended.value.equal?(ended.value)
p Ractor.new(ended) { it.value rescue $!.message }.value

# Several threads of one Ractor may wait, and each message goes to one of them.
takers = Array.new(4) { Thread.new { Array.new(250) { port.receive } } }
Array.new(2) { |half| Ractor.new(port, half) { |out, base| 500.times { out << 500 * base + it } } }.each(&:join)
p takers.flat_map(&:value).sort == [*0...1000]

interrupted = Thread.new { port.receive rescue $!.message }
Thread.pass until interrupted.stop?
interrupted.raise("stop waiting")
p interrupted.value
