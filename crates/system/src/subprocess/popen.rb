class IO
  class << self
    def popen(*arguments)
      options = arguments.size > 1 && Hash.try_convert(arguments.last) ? __to_hash(arguments.pop) : {}
      environment = arguments.size > 1 && Hash.try_convert(arguments.first) ? [arguments.shift] : []
      unless arguments.size.between?(1, 2)
        raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..2)"
      end

      command = Array.try_convert(arguments[0])&.dup
      if command
        environment = [command.shift] if Hash.try_convert(command.first)
        options = __to_hash(command.pop).merge(options) if Hash.try_convert(command.last)
        command[0] = [command[0], command[0]] unless command.empty? || Array.try_convert(command[0])
      end
      command ||= [String.__convert(arguments[0])]
      mode = arguments[1]
      parent = Process.pid
      is_fork = command == ["-"]
      io = is_fork ? __fork_child(mode, options) : __open_child(environment + command, mode, options)
      block_given? ? yield(io) : io
    ensure
      if block_given? && io
        io.__finish_child
      elsif block_given? && is_fork && Process.pid != parent
        Thread.__uninterrupted { __end_child() }
      end
    end

    # However its block ends, the child must not go on with its parent's code.
    def __end_child
      [$stdout, $stderr].each(&:flush)
    ensure
      exit!(0)
    end

    def __open_child(command, mode, options)
      io, input, output = __child_pipes(mode, **options)
      settings = options.except(:mode, :flags, :binmode, :textmode, :encoding, :external_encoding, :internal_encoding,
                                :invalid, :undef, :replace, :fallback, :xml, :newline, :universal_newline,
                                :crlf_newline, :cr_newline, :lf_newline)
      pipes = { 0 => input, 1 => output }.compact
      repeated = settings.keys.flatten.filter_map { Process.__descriptor(it) }.find { pipes.key?(it) }
      raise ArgumentError, "fd #{repeated} specified twice" if repeated

      pid = Process.__start([*command, pipes.merge(settings)], false)
      io.__attach_child(pid)
    ensure
      Thread.__uninterrupted { [input, output, (io unless pid)].compact.each(&:close) }
    end

    # The stream in the parent, and nil in the child.
    def __fork_child(mode, options)
      io, input, output = __child_pipes(mode, **options)
      pid = Process.fork
      return io.__attach_child(pid) if pid

      io.close
      STDIN.reopen(input) if input
      STDOUT.reopen(output) if output
      STDOUT.sync = true
      nil
    ensure
      Thread.__uninterrupted { [input, output].compact.each(&:close) }
    end

    # Closing waits for the command, so an interrupt leaves the stream to the collector.
    def __read_command(command)
      Process.__set_last_status(nil)
      io = __open_child([command], "r", {})
      output = io.read
      io.close
      output
    end
  end
end
