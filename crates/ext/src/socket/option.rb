class Socket
  # The data, if it is as long as the C type that is named.
  def self.__sized(data, size, name)
    return data if data.bytesize == size

    raise TypeError, "size differ.  expected as sizeof(#{name})=#{size} but #{data.bytesize}"
  end

  class Option
    class << self
      def int(family, level, name, number) = new(family, level, name, [__to_long(number)].pack("i"))
      def byte(family, level, name, number) = new(family, level, name, [__to_long(number)].pack("C"))
      def bool(family, level, name, is_on) = int(family, level, name, is_on ? 1 : 0)
      def ipv4_multicast_loop(number) = int(AF_INET, IPPROTO_IP, IP_MULTICAST_LOOP, number)
      def ipv4_multicast_ttl(number) = int(AF_INET, IPPROTO_IP, IP_MULTICAST_TTL, number)

      def linger(is_on, seconds)
        is_on = { true => 1, false => 0 }.fetch(is_on) { __to_long(is_on || 0) }
        new(AF_UNSPEC, SOL_SOCKET, SO_LINGER, [is_on, __to_long(seconds)].pack("ii"))
      end
    end

    def initialize(family, level, name, data)
      @__family = Socket.__family(family)
      @__level = Socket.__level(@__family, level)
      @__name = Socket.__option_number(@__family, @__level, name)
      @__data = String.__convert(data)
    end

    def family = @__family
    def level = @__level
    def optname = @__name
    def data = @__data
    alias to_s data

    def unpack(template) = data.unpack(template)
    def int = Socket.__sized(data, 4, "int").unpack1("i")
    def byte = Socket.__sized(data, 1, "char").unpack1("c")
    def bool = (data.bytesize == 1 ? byte : int) != 0
    def ipv4_multicast_loop = __expect(IPPROTO_IP, IP_MULTICAST_LOOP, "ipv4_multicast_loop") && int
    def ipv4_multicast_ttl = __expect(IPPROTO_IP, IP_MULTICAST_TTL, "ipv4_multicast_ttl") && int

    def linger
      __expect(SOL_SOCKET, SO_LINGER, "linger")
      is_on, seconds = Socket.__sized(data, 8, "struct linger").unpack("ii")
      [{ 0 => false, 1 => true }.fetch(is_on, is_on), seconds]
    end

    def inspect
      name = Socket.__option_prefix(family, level)&.then { Socket.__name(it, optname) }
      parts = [Socket.__name("AF_", family) || "family:#{family}",
               Socket.__level_name(family, level) || "level:#{level}",
               name || "optname:#{optname}", (name && __inspect_data(name)) || data.dump]
      "#<#{self.class}: #{parts.join(" ")}>"
    end

    def __expect(wanted_level, wanted_name, what)
      (level == wanted_level && optname == wanted_name) or raise TypeError, "#{what} socket option expected"
    end

    def __inspect_data(name)
      case [name, data.bytesize]
      in ["LINGER", 8]
        linger.then { |is_on, seconds| "#{{ true => "on", false => "off" }[is_on] || "on(#{is_on})"} #{seconds}sec" }
      in ["RCVTIMEO" | "SNDTIMEO", 16] then format("%d.%06dsec", *data.unpack("qq"))
      in ["PEERCRED", 12] then format("pid=%d euid=%d egid=%d (ucred)", *data.unpack("iII"))
      in ["TYPE", 4] then Socket.__name("SOCK_", int)&.then { "SOCK_#{it}" } || int
      in ["ERROR", 4] then "#{SystemCallError.new(int).message} (#{int})"
      in [_, 4] then int
      else nil
      end
    end
  end
end
