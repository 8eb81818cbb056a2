class Addrinfo
  class << self
    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, timeout: nil)
      hints = [Socket.__family(family || 0), Socket.__type(type || 0), __to_long(protocol || 0), __to_long(flags || 0)]
      found = Socket.__resolve(host, service, *hints, timeout)
      label = __label(host, service, found[0][0])
      found.map { allocate.__fill(*it, label) }
    end

    def ip(host)
      Socket.__resolve(host, nil)[0].then { |packed, family| __of(packed, family, 0, 0, __label(host, nil, packed)) }
    end

    def tcp(host, port) = getaddrinfo(host, port, nil, Socket::SOCK_STREAM, Socket::IPPROTO_TCP)[0]
    def udp(host, port) = getaddrinfo(host, port, nil, Socket::SOCK_DGRAM, Socket::IPPROTO_UDP)[0]

    def unix(path, type = nil)
      __of(Socket.sockaddr_un(path), Socket::AF_UNIX, Socket.__type(type || Socket::SOCK_STREAM))
    end

    def __of(packed, family = packed.unpack1("S") || 0, type = 0, protocol = 0, label = nil)
      allocate.__fill(packed, family, type, protocol, nil, label)
    end

    # What was asked for, as far as the address does not show it.
    def __label(host, service, packed)
      address, port = Socket.__names(packed, Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)
      host = nil if host == address || !(String === host)
      service = nil if service.to_s == port || service == 0 || !(String === service || Integer === service)
      "#{host}#{":#{service}" if service}".freeze if host || service
    end
  end

  def initialize(address, family = nil, type = nil, protocol = nil)
    raise TypeError, "already initialized socket address" if @__packed

    numbers = [Socket.__family(family || 0), Socket.__type(type || 0), __to_long(protocol || 0)]
    parts = Array.try_convert(address)
    parts ? __from_array(parts, *numbers) : __fill(String.__convert(address).b, *numbers, nil, nil)
    raise ArgumentError, "sockaddr string too big" if @__packed.bytesize > 2048
  end

  def pfamily = self.__packed && @__family
  def socktype = self.__packed && @__type
  def protocol = self.__packed && @__protocol
  def canonname = self.__packed && @__canonical_name
  def afamily = self.__packed.unpack1("S") || 0
  def to_sockaddr = self.__packed.dup
  alias to_s to_sockaddr

  def ip? = Socket.__ip?(afamily)
  def ipv4? = afamily == Socket::AF_INET
  def ipv6? = afamily == Socket::AF_INET6
  def unix? = afamily == Socket::AF_UNIX

  def ip_port = ip? ? @__packed.unpack1("n", offset: 2) : raise(SocketError, "need IPv4 or IPv6 address")
  def ip_address = ip_unpack[0]
  def ip_unpack = ip_port.then { [Socket.__names(@__packed, Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)[0], it] }
  def unix_path = unix? ? Socket.__unix_path(@__packed) : raise(SocketError, "need AF_UNIX address")

  def getnameinfo(flags = nil)
    Socket.__names(self.__packed, __to_long(flags || 0) | (socktype == Socket::SOCK_DGRAM ? Socket::NI_DGRAM : 0))
  end

  def ipv4_private? = __v4?(0x0a, 8) || __v4?(0xac1, 12) || __v4?(0xc0a8, 16)
  def ipv4_loopback? = __v4?(0x7f, 8)
  def ipv4_multicast? = __v4?(0xe, 4)
  def ipv6_unspecified? = __v6?(0, 128)
  def ipv6_loopback? = __v6?(1, 128)
  def ipv6_multicast? = __v6?(0xff, 8)
  def ipv6_linklocal? = __v6?(0xfe80 >> 6, 10)
  def ipv6_sitelocal? = __v6?(0xfec0 >> 6, 10)
  def ipv6_unique_local? = __v6?(0xfc >> 1, 7)
  def ipv6_v4mapped? = __v6?(0xffff, 96)
  def ipv6_v4compat? = __v6?(0, 96) && !__v6?(0, 127)
  def ipv6_mc_nodelocal? = __multicast_scope?(1)
  def ipv6_mc_linklocal? = __multicast_scope?(2)
  def ipv6_mc_sitelocal? = __multicast_scope?(5)
  def ipv6_mc_orglocal? = __multicast_scope?(8)
  def ipv6_mc_global? = __multicast_scope?(14)

  def ipv6_to_ipv4
    return unless ipv6_v4mapped? || ipv6_v4compat?

    Addrinfo.__of([Socket::AF_INET, @__packed.byteslice(20, 4)].pack("Sx2a4x8"), Socket::AF_INET, socktype, protocol)
  end

  def inspect_sockaddr
    return +"empty-sockaddr" if self.__packed.empty?
    return +"too-short-sockaddr" if @__packed.bytesize < 2

    case afamily
    when Socket::AF_INET, Socket::AF_INET6 then __inspect_ip()
    when Socket::AF_UNIX then __inspect_path()
    when Socket::AF_PACKET then __inspect_packet()
    when Socket::AF_UNSPEC then +"UNSPEC"
    else Socket.__name("AF_", afamily)&.then { "#{it} address format unknown" } || "unknown address family #{afamily}"
    end
  end

  def inspect
    family = "PF_#{Socket.__name("PF_", pfamily) || "(#{pfamily})"}" unless pfamily == 0 || pfamily == afamily
    parts = [inspect_sockaddr, family, *__transport_names(), canonname, @__label&.then { "(#{it})" }]
    "#<#{self.class}: #{parts.compact.join(" ")}>"
  end

  def marshal_dump
    address = unix? ? unix_path : Socket.__names(self.__packed, Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)
    ["AF_#{Socket.__name("AF_", afamily)}", address, "PF_#{Socket.__name("PF_", pfamily)}",
     socktype == 0 ? 0 : "SOCK_#{Socket.__name("SOCK_", socktype)}",
     protocol == 0 ? 0 : "IPPROTO_#{Socket.__name("IPPROTO_", protocol)}", canonname, @__label]
  end

  def marshal_load(parts)
    raise TypeError, "already initialized socket address" if @__packed
    raise ArgumentError, "too few elements (#{parts.size} for 7)" if __to_array(parts).size < 7

    kind, address, family, type, protocol, name, label = parts
    numbers = [Socket.__family(family), Socket.__type(type), Socket.__number(protocol || 0, "protocol", "IPPROTO_")]
    packed = Socket.sockaddr_un(address) if Socket.__family(kind) == Socket::AF_UNIX
    packed ||= Socket.__resolve_once(*__to_array(address), *numbers, Socket::AI_NUMERICHOST)[0][0]
    __fill(packed, *numbers, name, label)
  end

  def __packed = @__packed || raise(TypeError, "uninitialized socket address")

  def __fill(packed, family, type, protocol, canonical_name, label)
    @__packed = packed
    @__family = family
    @__type = type
    @__protocol = protocol
    @__canonical_name = canonical_name.freeze
    @__label = label
    self
  end

  def __from_array(parts, family, type, protocol)
    name = String.__convert(parts[0])
    kind = Socket.__numbers[name.start_with?("AF_", "PF_") ? name : "AF_#{name}"]
    raise SocketError, "unknown address family: #{name}" unless kind
    return __fill(Socket.sockaddr_un(parts[1]), kind, type, 0, nil, nil) if kind == Socket::AF_UNIX
    raise SocketError, "unexpected address family" unless Socket.__ip?(kind)

    port = __to_long(parts[1])
    host = parts[2] && String.__convert(parts[2])
    family = kind if family == 0
    packed, = Socket.__resolve_once(String.__convert(parts[3]), port, family, type, protocol, Socket::AI_NUMERICHOST)[0]
    __fill(packed, family, type, protocol, nil, Addrinfo.__label(host, port, packed))
  end

  def __v4?(prefix, bits)
    ipv4? && @__packed.bytesize >= 8 && @__packed.unpack1("N", offset: 4) >> (32 - bits) == prefix
  end

  def __v6?(prefix, bits)
    ipv6? && @__packed.bytesize >= 24 && @__packed.unpack1("H32", offset: 8).hex >> (128 - bits) == prefix
  end

  def __multicast_scope?(scope) = ipv6_multicast? && @__packed.getbyte(9) & 0xf == scope

  def __inspect_ip
    if @__packed.bytesize < (ipv6? ? 28 : 16)
      return "too-short-AF_INET#{6 if ipv6?}-sockaddr #{@__packed.bytesize} bytes"
    end

    address, port = ip_unpack
    return address if port == 0

    ipv6? ? "[#{address}]:#{port}" : "#{address}:#{port}"
  end

  def __inspect_path
    path = unix_path
    return +"empty-path-AF_UNIX-sockaddr" if path.empty?
    return "UNIX #{path.bytesize} bytes: #{path.unpack1("H*").scan(/../).join(":")}" unless path.match?(/\A[!-~]+\z/n)

    path.start_with?("/") ? path : "UNIX #{path}"
  end

  def __inspect_packet
    _, protocol, index, hardware, kind, size, address = @__packed.unpack("SniSCCa*")
    kind = %w[HOST BROADCAST MULTICAST OTHERHOST OUTGOING LOOPBACK FASTROUTE][kind.to_i] || "pkttype=#{kind}"
    link = " hwaddr=#{address[0, size].unpack1("H*").scan(/../).join(":")}" if size&.positive?
    "PACKET[protocol=#{protocol} #{Socket.__interface_name(index.to_i) || index} hatype=#{hardware} #{kind}#{link}]"
  end

  def __transport_names
    is_ip = Socket.__ip?(pfamily)
    return ["TCP"] if is_ip && socktype == Socket::SOCK_STREAM && [0, Socket::IPPROTO_TCP].include?(protocol)
    return ["UDP"] if is_ip && socktype == Socket::SOCK_DGRAM && [0, Socket::IPPROTO_UDP].include?(protocol)

    [("SOCK_#{Socket.__name("SOCK_", socktype) || socktype}" unless socktype == 0),
     ((is_ip && Socket.__name("IPPROTO_", protocol)) || "UNKNOWN_PROTOCOL(#{protocol})" unless protocol == 0)]
  end
end
