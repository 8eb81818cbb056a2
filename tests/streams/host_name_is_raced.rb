# `TCPSocket.new` reaches a host by name on whichever family answers, and reports a refusal.
require "socket"

server = TCPServer.new("127.0.0.1", 0)
port = server.addr[1]
TCPSocket.open("localhost", port) { p it.remote_address.ip_address }
server.close
p((TCPSocket.new("localhost", port) rescue SystemCallError === $!))
