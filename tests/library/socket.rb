# TCP, UDP and UNIX sockets carry data and descriptors over loopback, and addresses and options describe themselves.
require "socket"
require_relative "../support/attempt"
require_relative "../support/scratch"

server = TCPServer.new("127.0.0.1", 0)
port = server.addr[1]
p server.accept_nonblock(exception: false)
echo = Thread.new { 2.times { server.accept.then { |peer| peer.write(peer.read.upcase) && peer.close } } }
[TCPSocket.new("127.0.0.1", port), Socket.tcp("127.0.0.1", port, connect_timeout: 5)].each do |client|
  client.setsockopt(:TCP, :NODELAY, true)
  client.write("x" * 200_000)
  client.close_write
  p client.getsockopt(:TCP, :NODELAY), client.remote_address.ip_port == port, client.read.squeeze, client.recv(1)
end
echo.join
waiting = Thread.new { attempt { server.accept } }
Thread.pass until waiting.stop?
server.close
waiting.join
attempt { TCPSocket.new("127.0.0.1", port) rescue $!.message.sub(port.to_s, "PORT") }

receiver = UDPSocket.new.tap { it.bind("127.0.0.1", 0) }
attempt { receiver.recvfrom_nonblock(1) }
UDPSocket.open { |sender| ["", "datagram"].each { sender.send(it, 0, "127.0.0.1", receiver.addr[1]) } }
p receiver.recv(9), receiver.recv(4, Socket::MSG_PEEK), receiver.recvmsg.values_at(0, 2)

left, right = UNIXSocket.pair
IO.pipe do |reader, writer|
  left.send_io(reader)
  left.sendmsg("rights", 0, nil, Socket::AncillaryData.unix_rights(writer))
  passed = right.recv_io
  right.recvmsg(scm_rights: true)[3].unix_rights[0].syswrite("through\n")
  p passed.gets, right.getpeereid == [Process.euid, Process.egid]
end
in_scratch_folder do
  UNIXServer.open("path") { |listener| UNIXSocket.open("path") { |client| p client.peeraddr, listener.accept.path } }
  attempt { UNIXSocket.new("absent") }
end

p Addrinfo.tcp("::1", 80), Addrinfo.udp("10.0.0.1", 53).ipv4_private?, Addrinfo.unix("/a"), Addrinfo.ip("::ffff:1.2.3.4").ipv6_to_ipv4
p Addrinfo.getaddrinfo("127.0.0.1", 80), Marshal.load(Marshal.dump(Addrinfo.tcp("1.2.3.4", 5))), Socket.sockaddr_in(80, "")
p Socket::Option.linger(true, 3), Socket::AncillaryData.int(:INET, :IP, :TTL, 9), Socket.unpack_sockaddr_in(Addrinfo.tcp("::1", 1))
attempt { Socket.new(:NONSENSE, :STREAM) }
attempt { Addrinfo.getaddrinfo("not an address", 1, nil, nil, nil, Socket::AI_NUMERICHOST) rescue $!.error_code == Socket::EAI_NONAME }
