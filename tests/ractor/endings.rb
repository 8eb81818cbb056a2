# Forking, signals, failure and the end of the program leave the other Ractors in order.
Warning[:experimental] = false
$stdout.sync = true

busy = Array.new(2) { Ractor.new { loop { Array.new(100) { it.to_s } } } }
waiting = Ractor.new { Ractor.receive }
3.times do
  Process.wait(fork do
    GC.start
    p [Ractor.count, waiting.value, (waiting << 1 rescue $!.class), Ractor.new { Array.new(50_000) { it.to_s }.size }.value]
  end)
end
p Ractor.new { fork {} rescue $!.message }.value

port = Ractor::Port.new
trap("USR1") { port << Ractor.main? }
Ractor.new { Process.kill("USR1", Process.pid) }.join
p port.receive

[Ractor.new { exit }, Ractor.new { Thread.current.report_on_exception = false; throw :away }].each do |ractor|
  ractor.join
rescue Ractor::RemoteError => e
  p e.cause.class
end
p Ractor.new { Thread.exit; 1 }.value, Ractor.new { Thread.new { sleep }; Ractor.new { :orphan } }.value.value
p waiting.send(:still_here).value, busy.size

Ractor.new(port) do |out|
  $stdout.sync = true
  out << :started
  sleep
ensure
  puts "ended with the program"
end
port.receive
at_exit { puts "at_exit comes first" }
