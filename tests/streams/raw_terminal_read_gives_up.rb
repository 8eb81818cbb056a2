# With `raw(min: 0)`, every read of a terminal gives up when no key comes.
require "io/console"
require "pty"

PTY.open do |keyboard, terminal|
  p terminal.raw(min: 0) { [it.getc, it.read(1), it.gets] }
  p terminal.raw(min: 0, time: 0.1, &:getbyte)
  p terminal.getch(min: 0)
  terminal.raw!
  keyboard.write "k"
  p terminal.getch
end
