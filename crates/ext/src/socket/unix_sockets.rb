class UNIXSocket < BasicSocket
  class << self
    def pair(type = Socket::SOCK_STREAM, protocol = 0, &) = __open_pair(Socket::AF_UNIX, type, protocol, &)
    alias socketpair pair
  end

  def initialize(path)
    __open_for(path) { |packed, name| __connect(packed, nil) { name } }
  end

  def path = Socket.__unix_path(getsockname)
  def addr = __unix_array(getsockname)
  def peeraddr = __unix_array(getpeername)

  def recvfrom(length, flags = nil, buffer = nil)
    __with_address(__receive(length, flags, buffer, true, nil)) { __unix_array(it) }
  end

  def send_io(io)
    descriptor = io.respond_to?(:fileno) ? io.fileno : Integer.try_convert(io)
    raise TypeError, "neither IO nor file descriptor" unless descriptor

    __send("\0", 0, nil, [[Socket::SOL_SOCKET, Socket::SCM_RIGHTS, [descriptor].pack("i")]], nil)
    nil
  end

  def recv_io(kind = IO, mode = nil)
    *, controls = __receive_message(1, 0, nil, nil)
    rights = controls&.find { |level, type| level == Socket::SOL_SOCKET && type == Socket::SCM_RIGHTS }
    descriptor, *others = rights && rights[2].unpack("i*")
    raise SocketError, "file descriptor was not passed" unless descriptor

    others.each { IO.for_fd(it).close }
    kind ? kind.for_fd(descriptor, *mode) : descriptor
  end

  def __unix_array(packed) = [+"AF_UNIX", Socket.__unix_path(packed)]

  def __open_for(path)
    path = File.path(path) unless String === path && (path.empty? || path.getbyte(0) == 0)
    packed = Socket.sockaddr_un(path)
    __set_up do
      __start(Socket::AF_UNIX, Socket::SOCK_STREAM, 0)
      yield packed, path
    end
  end
end

class UNIXServer < UNIXSocket
  def initialize(path)
    __open_for(path) do |packed, name|
      __bind(packed) { name }
      __listen(Socket::SOMAXCONN)
    end
  end

  def listen(backlog) = __listen(backlog)
  def accept = __accept(UNIXSocket, false, nil)
  def sysaccept = __accept(nil, false, nil)
  def __accept_nonblock(raises) = __accept(UNIXSocket, false, !!raises)

  Socket.__publish(self, :__accept_nonblock)
end
