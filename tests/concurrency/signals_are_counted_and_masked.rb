# Each signal runs its handler once, and one without a handler waits while interrupts are masked.
count = 0
trap(:USR1) { 3.times { Process.kill(:USR1, Process.pid) } if (count += 1) == 1 }
Process.kill(:USR1, Process.pid)
sleep 0.05
p count

begin
  Thread.handle_interrupt(Object => :never) do
    Process.kill(:TERM, Process.pid)
    sleep 0.05
    puts "finished"
  end
rescue SignalException => e
  p e
end
