module PTY
  class ChildExited < RuntimeError
    def status = @__status
    def __report(status) = (@__status = status) && self
  end

  def self.open
    pair = __open()
    return pair unless block_given?

    begin
      yield pair
    ensure
      Thread.__uninterrupted { pair.each(&:close) }
    end
  end

  def self.check(pid, raises = false)
    status = Process::Status.wait(pid, Process::WNOHANG | Process::WUNTRACED)
    return if status.nil? || status.pid == -1
    return status unless raises

    state = (status.signaled? && "signaled") || (status.stopped? && "stopped") || "exited"
    raise ChildExited.new("pty - #{state}: #{status.pid}").__report(status)
  end

  def spawn(*arguments)
    options = Hash === arguments.last && arguments.size > 1 ? arguments.pop : {}
    arguments << (ENV["SHELL"] || "/bin/sh") if arguments.all?(Hash)
    streams = PTY.__start(arguments, options)
    return streams unless block_given?

    begin
      yield streams
      nil
    ensure
      Process.detach(streams[2]) unless Process::Status.wait(streams[2], Process::WNOHANG)
    end
  end
  alias getpty spawn
  module_function :spawn, :getpty

  # The stream to read, the stream to write, and the child.
  def self.__start(arguments, options)
    master, slave = __open()
    redirected = options.keys.flatten.filter_map { Process.__descriptor(it) }
    standard = [0, 1, 2].to_h { [it, slave] }.except(*redirected)
    pid = Process.__start([*arguments, { **standard, **options, __terminal: slave.fileno }], false)
    reader, writer = %w[r w].map do |mode|
      File.for_fd(master.dup.tap { it.autoclose = false }.fileno, mode, path: slave.path)
    end
    writer.sync = true
    [reader, writer, pid]
  ensure
    Thread.__uninterrupted { [master, slave].compact.each(&:close) }
  end
end
