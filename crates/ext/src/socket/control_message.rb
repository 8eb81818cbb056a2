class Socket
  class AncillaryData
    class << self
      def int(family, level, type, number) = new(family, level, type, [__to_long(number)].pack("i"))

      def unix_rights(*streams)
        raise TypeError, "IO expected" unless streams.all?(IO)

        message = new(AF_UNIX, SOL_SOCKET, SCM_RIGHTS, streams.map(&:fileno).pack("i*"))
        streams.empty? ? message : message.__keep_rights(streams)
      end

      def ip_pktinfo(address, index, local = address)
        address, local = [address, local].map { Socket.__given_address(it) }
        raise ArgumentError, "addr size different to AF_INET sockaddr" unless address.ipv4?
        raise ArgumentError, "spec_dat size different to AF_INET sockaddr" unless local.ipv4?

        data = [__to_long(index), local.to_sockaddr[4, 4], address.to_sockaddr[4, 4]].pack("Ia4a4")
        new(AF_INET, IPPROTO_IP, IP_PKTINFO, data)
      end

      def ipv6_pktinfo(address, index)
        address = Socket.__given_address(address)
        raise ArgumentError, "addr size different to AF_INET6 sockaddr" unless address.ipv6?

        new(AF_INET6, IPPROTO_IPV6, IPV6_PKTINFO, [address.to_sockaddr[8, 16], __to_long(index)].pack("a16I"))
      end
    end

    def initialize(family, level, type, data)
      @__family = Socket.__family(family)
      @__level = Socket.__level(@__family, level)
      @__type = Socket.__control_number(@__family, @__level, type)
      @__data = String.__convert(data)
    end

    def family = @__family
    def level = @__level
    def type = @__type
    def data = @__data
    def int = Socket.__sized(data, 4, "int").unpack1("i")

    def cmsg_is?(other_level, other_type)
      other_level = Socket.__level(family, other_level)
      __is?(other_level, Socket.__control_number(family, other_level, other_type))
    end

    def unix_rights = __is?(SOL_SOCKET, SCM_RIGHTS) ? @__rights : raise(TypeError, "SCM_RIGHTS ancillary data expected")

    def timestamp
      unit = { SCM_TIMESTAMP => :usec, SCM_TIMESTAMPNS => :nsec }[type] if level == SOL_SOCKET && data.bytesize == 16
      unit ? Time.at(*data.unpack("qq"), unit) : raise(TypeError, "timestamp ancillary data expected")
    end

    def ip_pktinfo
      raise TypeError, "IP_PKTINFO ancillary data expected" unless __is?(IPPROTO_IP, IP_PKTINFO) && data.bytesize == 12

      index, *addresses = data.unpack("Ia4a4")
      local, address = addresses.map { Addrinfo.__of([AF_INET, it].pack("Sx2a4x8")) }
      [address, index, local]
    end

    def ipv6_pktinfo
      unless __is?(IPPROTO_IPV6, IPV6_PKTINFO) && data.bytesize == 20
        raise TypeError, "IPV6_PKTINFO ancillary data expected"
      end

      address, index = data.unpack("a16I")
      is_link_local = address.unpack1("n") >> 6 == 0xfe80 >> 6
      [Addrinfo.__of([AF_INET6, address, is_link_local ? index : 0].pack("Sx6a16I")), index]
    end

    def ipv6_pktinfo_addr = ipv6_pktinfo[0]
    def ipv6_pktinfo_ifindex = ipv6_pktinfo[1]

    def inspect
      name = Socket.__control_prefix(family, level)&.then { Socket.__name(it, type) }
      parts = [Socket.__name("AF_", family) || "family:#{family}",
               Socket.__level_name(family, level) || "cmsg_level:#{level}",
               name || "cmsg_type:#{type}", *(__inspect_data(name) || data.dump)]
      "#<#{self.class}: #{parts.join(" ")}>"
    end

    def __is?(wanted_level, wanted_type) = level == wanted_level && type == wanted_type

    def __keep_rights(streams)
      @__rights = streams.freeze
      self
    end

    # Descriptors that have arrived become streams, or are closed if they are not wanted.
    def __receive_rights(keeps)
      return self unless __is?(SOL_SOCKET, SCM_RIGHTS)

      streams = data.unpack("i*").map do |descriptor|
        Socket.for_fd(descriptor)
      rescue Errno::EBADF
        IO.for_fd(descriptor)
      end
      keeps ? __keep_rights(streams) : streams.each(&:close) && self
    end

    def __inspect_data(name)
      interface = ->(index) { Socket.__interface_name(index) || index }
      case [name, data.bytesize]
      in ["RIGHTS", _] then data.unpack("i*")
      in ["CREDENTIALS", 12] then format("pid=%d uid=%d gid=%d (ucred)", *data.unpack("iII"))
      in ["TIMESTAMP", 16] then timestamp.strftime("%F %T.%6N")
      in ["TIMESTAMPNS", 16] then timestamp.strftime("%F %T.%9N")
      in ["PKTINFO", 12]
        ip_pktinfo.then { |address, index, local| [address.ip_address, interface[index], local.ip_address] }
      in ["PKTINFO", 20] then [ipv6_pktinfo_addr.ip_address[/[^%]*/], interface[ipv6_pktinfo_ifindex]]
      else nil
      end
    end
  end
end
