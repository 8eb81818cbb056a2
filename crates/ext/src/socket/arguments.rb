# Numbers for the names that arguments may use, and names for the numbers that `inspect` shows.
class Socket
  class << self
    # A name may leave out the first of the prefixes.
    def __number(value, what, *prefixes)
      return value if Integer === value

      name = Symbol === value ? value.name : String.try_convert(value)
      return __to_long(value) unless name

      numbers = __numbers()
      found = prefixes.any? { name.start_with?(it) } && numbers[name]
      found || numbers["#{prefixes[0]}#{name}"] || raise(SocketError, "unknown #{what}: #{name}")
    end

    def __family(value) = __number(value, "socket domain", "AF_", "PF_")
    def __type(value) = __number(value, "socket type", "SOCK_")
    def __ip?(family) = family == AF_INET || family == AF_INET6

    def __level(family, value)
      value = Symbol === value ? value.name : String.try_convert(value) || value
      return SOL_SOCKET if value == "SOCKET"

      __ip?(family) ? __number(value, "protocol level", "IPPROTO_", "SOL_") : __number(value, "protocol level", "SOL_S")
    end

    def __option_prefix(family, level)
      return "SO_" if level == SOL_SOCKET

      if __ip?(family)
        { IPPROTO_IP => "IP_", IPPROTO_IPV6 => "IPV6_", IPPROTO_TCP => "TCP_", IPPROTO_UDP => "UDP_" }[level]
      end
    end

    def __option_number(family, level, value)
      return value if Integer === value

      prefix = __option_prefix(family, level) or return __to_long(value)
      __number(value, "#{{ "SO_" => "socket", "IPV6_" => "IPv6" }[prefix] || prefix.chop} level option name", prefix)
    end

    def __control_prefix(family, level) = level == SOL_SOCKET ? "SCM_" : __option_prefix(family, level)

    def __control_number(family, level, value)
      prefix = __control_prefix(family, level) or return __to_long(value)
      __number(value, "#{{ "SCM_" => "UNIX", "IPV6_" => "IPv6" }[prefix] || prefix.chop} control message", prefix)
    end

    # Without its prefix. Second names for a number, and values that only look like options, are passed over.
    def __name(prefix, number)
      names = __numbers().select { |name, value| value == number && name.start_with?(prefix) }.keys
      names.map! { it.delete_prefix(prefix) }
      names.grep_v(/\A(?:LOCAL\z|NETLINK|DEFAULT_|PMTUDISC_|MAX_MEM|RTHDR_TYPE|GET_FILTER|RETOPTS)/).min_by(&:size)
    end

    def __level_name(family, level) = level == SOL_SOCKET ? "SOCKET" : (__name("IPPROTO_", level) if __ip?(family))
    def __numbers = @__numbers ||= Constants.constants.to_h { [it.name, Constants.const_get(it)] }.freeze

    def __host(host)
      return if host.nil?
      return [host].pack("N").bytes.join(".") if Integer === host

      host = String.__convert(host)
      raise ArgumentError, "hostname too long (#{host.bytesize})" if host.bytesize >= NI_MAXHOST

      case host
      when "", "<any>" then "0.0.0.0"
      when "<broadcast>" then "255.255.255.255"
      else host
      end
    end

    def __service(service) = Integer === service ? service.to_s : (String.__convert(service) unless service.nil?)

    # Arrays of a packed address, family, type, protocol and canonical name.
    def __resolve(host, service, family = 0, type = 0, protocol = 0, flags = 0, timeout = nil)
      host = __host(host)
      service = __service(service)
      hints = [family, type, protocol, flags]
      scheduler = Fiber.current_scheduler
      is_name = flags.nobits?(AI_NUMERICHOST) && __name?(host)
      return __look_up(host, service, hints, timeout) unless is_name && scheduler.respond_to?(:address_resolve)

      found = Array(scheduler.address_resolve(host)).flat_map do |address|
        __look_up(address, service, [family, type, protocol, flags | AI_NUMERICHOST], nil)
      rescue ResolutionError
        []
      end
      found.empty? ? __look_up(host, service, [family, type, protocol, flags | AI_NUMERICHOST], nil) : found
    end

    def __name?(host) = host && !host.match?(/\A[\d.]+\z|:/)

    # One answer per address, where no type would give three.
    def __resolve_once(host, service, family = 0, type = 0, protocol = 0, flags = 0)
      type = SOCK_DGRAM if type == 0 && __service(service)&.match?(/\A\d+\z/)
      __resolve(host, service, family, type, protocol, flags)
    end

    def __describe_target(host, port) = "#{host.inspect} port #{port}"

    # What `IPSocket#addr` gives.
    def __ip_array(packed, looks_up_name)
      address, port = __names(packed, NI_NUMERICHOST | NI_NUMERICSERV)
      name = (__host_name(packed) if looks_up_name) || address.dup
      [packed.unpack1("S") == AF_INET6 ? +"AF_INET6" : +"AF_INET", port.to_i, name, address]
    end

    def __host_name(packed)
      __names(packed, NI_NUMERICSERV)[0]
    rescue ResolutionError
      nil
    end

    def __looks_up_name?(choice, usual)
      case choice
      when nil then usual
      when true, :hostname then true
      when false, :numeric then false
      when Symbol then raise ArgumentError, "invalid reverse_lookup flag: :#{choice}"
      else raise TypeError, "wrong argument type #{choice.class} (expected Symbol)"
      end
    end

    # An abstract path starts with a null, and may have more.
    def __unix_path(packed)
      path = packed.byteslice(2..) || "".b
      path.start_with?("\0") && path.count("\0") < path.size ? path : path[/\A[^\0]*/n]
    end

    # The standard library calls these private methods by the names that are hidden here.
    def __publish(owner, *names)
      names.each { |name| owner.__send__(:private, owner.alias_method(name.to_s, name)) }
    end
  end

  class ResolutionError
    def error_code = @__error_code
  end
end
