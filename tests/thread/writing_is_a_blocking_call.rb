# An exception that waits for a blocking call is raised by a buffered write, but not by `p`.
thread = Thread.new do
  Thread.handle_interrupt(RuntimeError => :on_blocking) do
    Thread.current.raise "held"
    p :printed
    puts "never printed"
  end
rescue RuntimeError => e
  e.message
end
p thread.value
