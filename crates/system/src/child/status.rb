module Process
  # The bits are those of wait(2): the low seven are the fatal signal, or all set for a stopped child, and
  # the next byte is the exit status or the stopping signal.
  class Status
    class << self
      undef_method :new

      def wait(pid = -1, flags = 0)
        Process.__wait(pid, flags)
      rescue Errno::ECHILD
        __new(-1, 0)
      end
    end

    def pid = @__pid
    def to_i = @__bits
    def ==(other) = equal?(other) || @__bits == (Status === other ? other.to_i : other)

    def exited? = @__bits & 0x7f == 0
    def stopped? = @__bits & 0xff == 0x7f
    def signaled? = !exited? && @__bits & 0x7f != 0x7f
    def coredump? = signaled? && @__bits & 0x80 != 0

    def exitstatus = (@__bits >> 8 & 0xff if exited?)
    def stopsig = (@__bits >> 8 & 0xff if stopped?)
    def termsig = (@__bits & 0x7f if signaled?)
    def success? = (exitstatus == 0 if exited?)

    def to_s
      return "pid #{pid} exit #{exitstatus}" if exited?

      signal = stopsig || termsig
      name = Signal.signame(signal)
      cause = name ? "SIG#{name} (signal #{signal})" : "signal #{signal}"
      "pid #{pid} #{"stopped " if stopped?}#{cause}#{" (core dumped)" if coredump?}"
    end

    def inspect = "#<#{self.class}: #{@__bits ? self : "uninitialized"}>"
  end
end
