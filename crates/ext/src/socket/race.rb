# Connecting to a host with several addresses, as RFC 8305 describes: both families are looked up at once, each address
# gets a head start of 250 ms on the next, and the first to connect wins. `Socket.tcp` does the same, but with two Ruby
# threads a call, and other messages.
class TCPSocket
  def __races?(choice)
    scheduler = Fiber.current_scheduler
    # Without that hook, waiting for several sockets would stop the thread's other fibers.
    (choice.nil? ? Socket.tcp_fast_fallback : choice) && (scheduler.nil? || scheduler.respond_to?(:io_select))
  end

  # Yields a stream for each family, which is readable once its answer has come.
  def __with_look_ups(host, port)
    look_ups = []
    [Socket::AF_INET6, Socket::AF_INET].each do |family|
      look_ups << Socket.__start_look_up(host, Socket.__service(port), family)
    end
    yield look_ups.dup
  ensure
    Thread.__uninterrupted { look_ups.each(&:close) }
  end

  # The winner, or nil if time runs out. If all fail, raises the last error. `limits` has the deadlines for the whole
  # and for the look-ups, then the seconds to wait after the last start.
  def __race(found, look_ups, prepare, target, limits)
    deadline, look_up_deadline, patience = limits
    waiting = __alternate_families(found)
    running = []
    next_start = 0
    last_start = failure = look_up_failure = nil
    until waiting.empty? && running.empty? && look_ups.empty?
      entrant = nil
      begin
        if !waiting.empty? && __now() >= next_start
          packed, family, type, protocol = waiting.shift
          running << (entrant = TCPSocket.allocate)
          next_start = (last_start = __now()) + 0.25
          prepare.call(entrant, family, type, protocol)
          entrant.__start_connecting(packed, false, &target)
        end
        endings = [deadline, (last_start + patience if patience && waiting.empty? && look_ups.empty?)].compact
        wakings = [*endings, (next_start unless waiting.empty?), (look_up_deadline unless look_ups.empty?)].compact
        answered, connected = IO.select(look_ups, running, nil, wakings.min&.then { __time_until(it) })
        if (entrant = connected&.first)
          number = entrant.__option(Socket::SOL_SOCKET, Socket::SO_ERROR).unpack1("i")
          raise SystemCallError.new("connect(2) for #{target.call}", number) unless number == 0

          return running.delete(entrant)
        elsif (look_up = answered&.first)
          look_ups.delete(look_up)
          next_start = 0 unless last_start
          answers = Socket.__finish_look_up(look_up).uniq
          waiting = __alternate_families(waiting + answers)
          # IPv6 is preferred if its answer is not long in coming.
          next_start = __now() + 0.05 if !last_start && !look_ups.empty? && answers.dig(0, 1) == Socket::AF_INET
        elsif endings.any? { __now() >= it }
          return
        elsif look_up_deadline && __now() >= look_up_deadline
          look_ups.clear
          return if waiting.empty? && !last_start
        end
      rescue Socket::ResolutionError => e
        # That a name has no address in one family says less than the other's error.
        look_up_failure = e unless look_up_failure && e.error_code == Socket::EAI_ADDRFAMILY
      rescue SystemCallError => e
        raise unless entrant

        running.delete(entrant).__abandon
        failure = e
        next_start = 0
      end
    end
    raise failure || look_up_failure
  ensure
    Thread.__uninterrupted { running&.each { it.__abandon } }
  end

  def __alternate_families(found)
    first, second = found.partition { it[1] == Socket::AF_INET6 }
    Array.new(found.size) { [first[it], second[it]] }.flatten(1).compact
  end

  def __now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  def __time_until(deadline) = [deadline - __now(), 0].max
end
