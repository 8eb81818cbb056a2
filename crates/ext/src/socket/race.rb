# Connecting to a host with several addresses, as RFC 8305 describes: each address gets a head start of 250 ms on the
# next, and the first to connect wins. `Socket.tcp` does the same, but with two threads a call, and other messages.
class TCPSocket
  def __races?(choice)
    scheduler = Fiber.current_scheduler
    # Without that hook, waiting for several sockets would stop the thread's other fibers.
    (choice.nil? ? Socket.tcp_fast_fallback : choice) && (scheduler.nil? || scheduler.respond_to?(:io_select))
  end

  # The winner, or nil if time runs out. If all fail, raises the last error. `patience` counts from the last start.
  def __race(found, prepare, target, deadline, patience)
    waiting = __alternate_families(found)
    running = []
    until waiting.empty? && running.empty?
      begin
        unless waiting.empty?
          packed, family, type, protocol = waiting.shift
          running << (entrant = TCPSocket.allocate)
          prepare.call(entrant, family, type, protocol)
          entrant.__start_connecting(packed, false, &target)
          deadline ||= __now() + patience if patience && waiting.empty?
        end
        limit = [deadline && __time_until(deadline), (0.25 unless waiting.empty?)].compact.min
        entrant = IO.select(nil, running, nil, limit)&.dig(1, 0)
        return if !entrant && deadline && __now() >= deadline
        next unless entrant

        number = entrant.__option(Socket::SOL_SOCKET, Socket::SO_ERROR).unpack1("i")
        raise SystemCallError.new("connect(2) for #{target.call}", number) unless number == 0

        return running.delete(entrant)
      rescue SystemCallError
        running.delete(entrant)
        entrant.__abandon
        raise if waiting.empty? && running.empty?
      end
    end
  ensure
    running&.each { it.__abandon }
  end

  def __alternate_families(found)
    first, second = found.partition { it[1] == Socket::AF_INET6 }
    Array.new(found.size) { [first[it], second[it]] }.flatten(1).compact
  end

  def __now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  def __time_until(deadline) = [deadline - __now(), 0].max
end
