class BasicSocket
  def self.__open_pair(family, type, protocol)
    sockets = __pair(family, Socket.__type(type), protocol)
    return sockets unless block_given?

    begin
      yield sockets
    ensure
      Thread.__uninterrupted { sockets.each(&:close) }
    end
  end

  def do_not_reverse_lookup = !@__looks_up_names

  def do_not_reverse_lookup=(avoids)
    @__looks_up_names = !avoids
  end

  def shutdown(how = nil)
    how = how.nil? ? Socket::SHUT_RDWR : Socket.__number(how, "how argument", "SHUT_")
    raise ArgumentError, "'how' should be either :SHUT_RD, :SHUT_WR, :SHUT_RDWR" unless how.between?(0, 2)

    __shutdown(how)
  end

  def close_read = closed? ? raise(IOError, "closed stream") : super
  def close_write = closed? ? raise(IOError, "closed stream") : super

  def getsockopt(level, name)
    family = self.__family
    level = Socket.__level(family, level)
    name = Socket.__option_number(family, level, name)
    Socket::Option.new(family, level, name, __option(level, name))
  end

  def setsockopt(level, name = (is_whole = true), value = (is_short = true))
    if is_whole
      raise TypeError, "wrong argument type #{level.class} (expected Socket::Option)" unless Socket::Option === level

      return __set_option(level.level, level.optname, level.data)
    end
    raise ArgumentError, "wrong number of arguments (given 2, expected 1 or 3)" if is_short
    return __set_option(level, name, value) if Integer === level && Integer === name

    family = self.__family
    level = Socket.__level(family, level)
    __set_option(level, Socket.__option_number(family, level, name), value)
  end

  def getpeereid = __option(Socket::SOL_SOCKET, Socket::SO_PEERCRED).unpack("x4II")
  def local_address = __addrinfo(getsockname)
  def remote_address = __addrinfo(getpeername)
  def send(data, flags, address = nil) = __send(data, flags, address, nil, nil)
  def recv(length, flags = nil, buffer = nil) = __receive(length, flags, buffer, false, nil)

  def __recv_nonblock(length, flags, buffer, raises) = __receive(length, flags, buffer, false, !!raises)
  def __sendmsg(data, flags, address, controls) = __send(data, flags || 0, address, __plain_controls(controls), nil)

  def __recvmsg(length, flags, room, keeps_rights)
    __message(__receive_message(length, flags, room, nil), keeps_rights)
  end

  def __sendmsg_nonblock(data, flags, address, controls, raises)
    __send(data, flags || 0, address, __plain_controls(controls), !!raises)
  end

  def __recvmsg_nonblock(length, flags, room, keeps_rights, raises)
    __message(__receive_message(length, flags, room, !!raises), keeps_rights)
  end

  Socket.__publish(self, :__recv_nonblock, :__sendmsg, :__sendmsg_nonblock, :__recvmsg, :__recvmsg_nonblock,
                   :__read_nonblock, :__write_nonblock)

  def __family = __option(Socket::SOL_SOCKET, Socket::SO_DOMAIN).unpack1("i")

  def __addrinfo(packed)
    Addrinfo.__of(packed, packed.unpack1("S") || 0, __option(Socket::SOL_SOCKET, Socket::SO_TYPE).unpack1("i"))
  end

  # The block turns the packed address that comes with an answer into its proper form.
  def __with_address(answer)
    answer[1] = yield answer[1] if Array === answer
    answer
  end

  def __plain_controls(controls)
    controls.map do |control|
      parts = Array.try_convert(control) || [control.level, control.type, control.data]
      raise ArgumentError, "an array of [level, type, data] argument required" unless parts.size == 3

      level = Socket.__level(self.__family, parts[0])
      [level, Socket.__control_number(self.__family, level, parts[1]), parts[2]]
    end
  end

  def __message(answer, keeps_rights)
    return answer unless Array === answer

    data, address, flags, controls = answer
    controls = controls.map { Socket::AncillaryData.new(self.__family, *it).__receive_rights(keeps_rights) }
    [data, __addrinfo(address), flags, *controls]
  end

  # Tries each address in turn, and raises the last one's error.
  def __each_until_success(found)
    found.each_with_index do |entry, index|
      return yield(*entry)
    rescue SystemCallError, IO::TimeoutError
      raise if index == found.size - 1
    end
  end

  # The receiver is closed unless the block finishes.
  def __set_up
    yield
    is_done = true
  ensure
    Thread.__uninterrupted { __abandon() } unless is_done
  end

  def __abandon = (close if @__is_opened)

  def __start(family, type, protocol)
    __open(family, type, protocol)
    @__is_opened = true
  end
end
