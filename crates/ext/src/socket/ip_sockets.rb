class IPSocket < BasicSocket
  undef_method :getpeereid

  def self.getaddress(host) = Addrinfo.ip(host).ip_address

  def addr(reverse_lookup = nil) = __ip_array(getsockname, reverse_lookup)
  def peeraddr(reverse_lookup = nil) = __ip_array(getpeername, reverse_lookup)

  def recvfrom(length, flags = nil, buffer = nil)
    __with_address(__receive(length, flags, buffer, true, nil)) { __ip_array(it) }
  end

  def inspect
    return super if closed?

    family, port, address = addr(false)
    "#{super.chop}, #{family}, #{address}, #{port}>"
  rescue IOError, SocketError
    super
  end

  def __ip_array(packed, choice = nil)
    Socket.__ip_array(packed, Socket.__looks_up_name?(choice, !do_not_reverse_lookup)) unless packed.empty?
  end
end

class TCPSocket < IPSocket
  def self.gethostbyname(host)
    __warn_caller("TCPSocket.gethostbyname is deprecated; use Addrinfo.getaddrinfo instead.")
    Socket.__host_summary(host) { Socket.__names(it, Socket::NI_NUMERICHOST)[0] }
  end

  def initialize(host, port, local_host = nil, local_port = nil, resolv_timeout: nil, connect_timeout: nil,
                 open_timeout: nil, fast_fallback: nil)
    if open_timeout && (resolv_timeout || connect_timeout)
      raise ArgumentError, "Cannot specify open_timeout along with connect_timeout or resolv_timeout"
    end

    deadline = open_timeout && (__now() + open_timeout)
    limits = [deadline, resolv_timeout && (__now() + resolv_timeout), connect_timeout]
    name = Socket.__host(host)
    races = __races?(fast_fallback)
    unless races && Socket.__name?(name) && !Fiber.current_scheduler.respond_to?(:address_resolve)
      found = Socket.__resolve(name, port, 0, Socket::SOCK_STREAM, 0, 0, resolv_timeout || open_timeout)
    end
    sources = Socket.__resolve(local_host, local_port, 0, Socket::SOCK_STREAM) if local_host || local_port
    target = -> { Socket.__describe_target(host, port) }
    prepare = lambda do |socket, family, type, protocol|
      socket.__start(family, type, protocol)
      socket.__bind_source(sources, family) { Socket.__describe_target(local_host, local_port) } if sources
    end
    time_out = -> { raise IO::TimeoutError, "user specified timeout for #{host} port #{port}" }
    __set_up do
      if !found
        __with_look_ups(name, port) { __take_over(__race([], it, prepare, target, limits) || time_out.call) }
      elsif found.size > 1 && races
        __take_over(__race(found, [], prepare, target, limits) || time_out.call)
      else
        __each_until_success(found) do |packed, family, type, protocol|
          prepare.call(self, family, type, protocol)
          __connect(packed, deadline ? __time_until(deadline) : connect_timeout, &target) || time_out.call
        end
      end
    end
  end

  def __bind_source(sources, family, &)
    source = sources.find { it[1] == family } or raise Errno::EAFNOSUPPORT, "bind(2) for #{yield}"
    __bind(source[0], &)
  end
end

class TCPServer < TCPSocket
  def initialize(host = nil, port)
    found = Socket.__resolve(host, port.nil? || port == "" ? 0 : port, 0, Socket::SOCK_STREAM, 0, Socket::AI_PASSIVE)
    __set_up do
      __each_until_success(found) do |packed, family, type, protocol|
        __start(family, type, protocol)
        __set_option(Socket::SOL_SOCKET, Socket::SO_REUSEADDR, true)
        __bind(packed) { Socket.__describe_target(host, port) }
      end
      __listen(Socket::SOMAXCONN)
    end
  end

  def listen(backlog) = __listen(backlog)
  def accept = __accept(TCPSocket, false, nil)
  def sysaccept = __accept(nil, false, nil)
  def __accept_nonblock(raises) = __accept(TCPSocket, false, !!raises)

  Socket.__publish(self, :__accept_nonblock)
end

class UDPSocket < IPSocket
  def initialize(family = Socket::AF_INET)
    __open(Socket.__family(family), Socket::SOCK_DGRAM, 0)
  end

  def bind(host, port) = __each_target(host, port) { |packed| __bind(packed) { Socket.__describe_target(host, port) } }

  def connect(host, port)
    __each_target(host, port) { |packed| __connect(packed, nil) { Socket.__describe_target(host, port) } }
    0
  end

  def send(data, flags, *target)
    return super unless target.size == 2

    __each_target(*target) do |packed|
      __send(data, flags, packed, nil, nil)
    rescue SystemCallError => e
      raise e.class, "sendto(2) for #{Socket.__describe_target(*target)}", cause: nil
    end
  end

  def __recvfrom_nonblock(length, flags, buffer, raises)
    __with_address(__receive(length, flags, buffer, true, !!raises)) { __ip_array(it) }
  end

  Socket.__publish(self, :__recvfrom_nonblock)

  def __each_target(host, port, &)
    __each_until_success(Socket.__resolve(host, port, self.__family, Socket::SOCK_DGRAM), &)
  end
end
