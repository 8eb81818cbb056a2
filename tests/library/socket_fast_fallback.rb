# TCPSocket.new goes on to a host's next address while the first has not answered.
require "socket"

# A nil host has both loopback addresses.
server = TCPServer.new("127.0.0.1", 0)
port = server.addr[1]
TCPSocket.open(nil, port) { p it.remote_address.ip_address }

# A server whose queue is full leaves further connections unanswered. Without IPv6 they fail at once instead.
begin
  silent = Socket.new(:INET6, :STREAM)
  silent.bind(Socket.sockaddr_in(port, "::1"))
  silent.listen(0)
  queued = Array.new(4) { Socket.new(:INET6, :STREAM) }
  queued.each { it.connect_nonblock(silent.local_address, exception: false) }
rescue Errno::EAFNOSUPPORT, Errno::EADDRNOTAVAIL
  nil
end

descriptors = Dir.children("/proc/self/fd").size
subclass = Class.new(TCPSocket)
subclass.open(nil, port, fast_fallback: true) { p it.remote_address.ip_address, it.instance_of?(subclass), it.sync }
TCPSocket.open(nil, port, open_timeout: 30) { p it.remote_address.ip_address }
p Dir.children("/proc/self/fd").size <= descriptors

[server, silent].compact.each(&:close)
begin
  TCPSocket.new(nil, port)
rescue SystemCallError => e
  p e.class, e.message.sub(port.to_s, "PORT")
end
