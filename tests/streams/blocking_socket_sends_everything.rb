# `syswrite` and `send` on a socket that blocks take all that they are given.
require "io/nonblock"
require "socket"

sender, receiver = UNIXSocket.pair
sender.nonblock = false
reading = Thread.new { receiver.read.size }
p sender.syswrite("x" * 1_000_000), sender.send("x" * 1_000_000, 0)
sender.close
p reading.value
