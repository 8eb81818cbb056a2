class Socket
  class << self
    attr_writer :tcp_fast_fallback

    def tcp_fast_fallback
      defined?(@tcp_fast_fallback) ? !!@tcp_fast_fallback : [nil, "", "0"].include?(ENV["RUBY_TCP_NO_FAST_FALLBACK"])
    end

    def pair(family, type = SOCK_STREAM, protocol = 0, &)
      __open_pair(Socket.__family(family), type || SOCK_STREAM, protocol || 0, &)
    end
    alias socketpair pair

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, reverse_lookup = nil)
      hints = [__family(family || 0), __type(type || 0), __to_long(protocol || 0), __to_long(flags || 0)]
      looks_up_name = __looks_up_name?(reverse_lookup, !do_not_reverse_lookup)
      Socket.__resolve(host, service, *hints).map do |packed, *numbers, canonical_name|
        (__ip_array(packed, looks_up_name) + numbers).tap { it[2] = canonical_name if canonical_name }
      end
    end

    def getnameinfo(address, flags = nil)
      flags = __to_long(flags || 0)
      packed = Addrinfo === address ? address.to_sockaddr : String.try_convert(address)
      return __names(packed, flags) if packed

      parts = Array.try_convert(address) or raise TypeError, "expecting String or Array"
      raise ArgumentError, "array size should be 3 or 4, #{parts.size} given" if parts.size < 3

      family, port, name, numeric = parts
      type = flags.anybits?(NI_DGRAM) ? SOCK_DGRAM : SOCK_STREAM
      found = __resolve(numeric || name, port, __family(family || 0), type, 0, numeric ? AI_NUMERICHOST : 0)
      __names(found[0][0], flags)
    end

    def gethostbyname(host)
      __warn_caller("Socket.gethostbyname is deprecated; use Addrinfo.getaddrinfo instead.")
      __host_summary(host) { it.unpack1("S") == AF_INET6 ? it.byteslice(8, 16) : it.byteslice(4, 4) }
    end

    def gethostbyaddr(address, family = nil)
      __warn_caller("Socket.gethostbyaddr is deprecated; use Addrinfo#getnameinfo instead.")
      address = String.__convert(address)
      family ||= address.bytesize == 16 ? AF_INET6 : AF_INET
      *head, addresses = __host_entry(address, __family(family)) || raise(SocketError, "host not found")
      head + addresses
    end

    # The name, aliases and family, then what the block makes of each packed address.
    def __host_summary(host)
      found = __resolve(host, nil, 0, SOCK_STREAM, 0, AI_CANONNAME)
      packed, family, _, _, name = found[0]
      name ||= __host(host) || __names(packed, NI_NUMERICHOST)[0]
      [name, __host_entry(name)&.at(1) || [], family, *found.select { it[1] == family }.map { yield it[0] }]
    end

    def getservbyname(name, protocol = nil)
      port = __service_port(name, protocol || "tcp") || Integer(String.__convert(name), exception: false)
      port or raise SocketError, "no such service #{name}/#{protocol || "tcp"}"
    end

    def getservbyport(port, protocol = nil)
      port = __to_long(port)
      unless port.between?(0, 0xffff)
        raise RangeError, "integer #{port} too #{port > 0 ? "big" : "small"} to convert into 'int16_t'"
      end

      protocol ||= "tcp"
      __service_name(port, protocol) or raise SocketError, "no such service for port #{port}/#{protocol}"
    end

    def sockaddr_in(port, host) = Socket.__resolve_once(host, port.nil? && host.nil? ? 0 : port)[0][0]
    alias pack_sockaddr_in sockaddr_in

    def sockaddr_un(path)
      path = String.__convert(path)
      if path.bytesize > 108
        raise ArgumentError, "too long unix socket path (#{path.bytesize} bytes given but 108 bytes max)"
      end

      [AF_UNIX, path].pack(path.empty? || path.getbyte(0) == 0 ? "Sa*" : "Sa108")
    end
    alias pack_sockaddr_un sockaddr_un

    def unpack_sockaddr_in(address)
      address = __given_address(address)
      address.ip? ? address.ip_unpack.reverse : raise(ArgumentError, "not an AF_INET/AF_INET6 sockaddr")
    end

    def unpack_sockaddr_un(address)
      address = __given_address(address)
      address.unix? ? address.unix_path : raise(ArgumentError, "not an AF_UNIX sockaddr")
    end

    def __given_address(address)
      address = Addrinfo.new(String.__convert(address)) unless Addrinfo === address
      address.to_sockaddr.bytesize < 2 ? raise(ArgumentError, "too short sockaddr") : address
    end

    def getifaddrs = __interfaces().map { Ifaddr.__of(*it) }
    def ip_address_list = getifaddrs.filter_map { it.addr if it.addr&.ip? && it.flags.anybits?(IFF_UP) }
  end

  def initialize(family, type = SOCK_STREAM, protocol = 0)
    raise TypeError, "no implicit conversion of #{protocol.class} into Integer" if Symbol === protocol

    __open(Socket.__family(family), Socket.__type(type || SOCK_STREAM), protocol || 0)
  end

  def bind(address) = __bind(address) { __describe(address) }
  def listen(backlog) = __listen(backlog)
  def accept = __with_address(__accept(Socket, true, nil)) { __addrinfo(it) }
  def sysaccept = __with_address(__accept(nil, true, nil)) { __addrinfo(it) }

  def recvfrom(length, flags = nil, buffer = nil)
    __with_address(__receive(length, flags, buffer, true, nil)) { __addrinfo(it) }
  end

  def connect(address)
    return 0 if __connect(address, nil) { __describe(address) }

    raise IO::TimeoutError, "Connect timed out!"
  end

  def __connect_nonblock(address, raises) = __start_connecting(address, raises) { __describe(address) }
  def __accept_nonblock(raises) = __with_address(__accept(Socket, true, !!raises)) { __addrinfo(it) }

  def __recvfrom_nonblock(length, flags, buffer, raises)
    __with_address(__receive(length, flags, buffer, true, !!raises)) { __addrinfo(it) }
  end

  __publish(self, :__connect_nonblock, :__accept_nonblock, :__recvfrom_nonblock)

  def __describe(address) = (Addrinfo === address ? address : Addrinfo.new(address)).inspect_sockaddr

  class Ifaddr
    singleton_class.undef_method :new

    def self.__of(*fields) = allocate.__fill(*fields)

    def name = @__name.dup
    def ifindex = @__index
    def flags = @__flags
    def addr = @__own && Addrinfo.__of(@__own)
    def netmask = @__mask && Addrinfo.__of(@__mask)
    def broadaddr = (Addrinfo.__of(@__other) if @__other && flags.anybits?(IFF_BROADCAST))
    def dstaddr = (Addrinfo.__of(@__other) if @__other && flags.anybits?(IFF_POINTOPOINT))

    def inspect
      bits = (0..31).map { 1 << it }.select { flags.anybits?(it) }
      named, unnamed = bits.partition { Socket.__name("IFF_", it) }
      marks = named.map { Socket.__name("IFF_", it) } + (unnamed.empty? ? [] : [format("0x%x", unnamed.sum)])
      addresses = { "" => addr, "netmask=" => netmask, "broadcast=" => broadaddr, "dstaddr=" => dstaddr }.compact
      parts = [name, (marks.join(",") unless marks.empty?)]
      parts += addresses.map { |label, address| label + address.inspect_sockaddr }
      "#<#{self.class} #{parts.compact.join(" ")}>"
    end

    def __fill(*fields)
      @__name, @__index, @__flags, @__own, @__mask, @__other = fields
      self
    end
  end
end
