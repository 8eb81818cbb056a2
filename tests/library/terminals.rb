# io/console switches a pseudo-terminal's modes and sizes, and PTY runs a child on one.
require "io/console"
require "pty"
require_relative "../support/attempt"

PTY.open do |master, slave|
  p slave.tty?, slave.echo?, slave.noecho(&:echo?), slave.raw(&:echo?), slave.ttyname == slave.path
  slave.winsize = [24, 100]
  p master.winsize
  slave.raw do
    master.write("q\e[3;7R")
    p slave.getch, slave.getch(min: 0, time: 1), slave.gets("R")
  end
  p slave.getch(min: 0)
  slave.goto(1, 2).cursor_up(3).erase_line(2).puts
  p master.gets
end
attempt { IO.pipe { |reader, _| reader.raw {} } rescue $!.class }

PTY.spawn("sh", "-c", "test -t 0 && read word </dev/tty && echo got $word; exit 4") do |output, input, child|
  input.puts "this"
  p output.gets, output.gets, Process.wait2(child)[1].exitstatus
end
