class IO
  class << self
    def popen(*arguments, **options)
      environment = Hash === arguments.first ? [arguments.shift] : []
      options = arguments.pop.merge(options) if Hash === arguments.last
      raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..2)" unless arguments.size.between?(1, 2)
      raise NotImplementedError, "IO.popen(\"-\") is not supported" if arguments[0] == "-"

      command = Array.try_convert(arguments[0])&.dup
      if command
        environment = [command.shift] if Hash === command.first
        options = command.pop.merge(options) if Hash === command.last
        command[0] = [command[0], command[0]] unless command.empty? || Array === command[0]
      end
      io = __open_child([*environment, *(command || [arguments[0]])], arguments[1] || options[:mode] || "r", options.except(:mode))
      return io unless block_given?

      begin
        yield io
      ensure
        io.close
      end
    end

    def __open_child(command, mode, options)
      mode = %w[r w r+].fetch(mode & 3) if Integer === mode
      access, *encodings = ("" + mode).split(":")
      raise ArgumentError, "invalid access mode #{mode}" unless access&.match?(/\A[rwa][bt+]*\z/)

      reader, child_output = __pipe() if access.start_with?("r") || access.include?("+")
      child_input, writer = __pipe() if !access.start_with?("r") || access.include?("+")
      begin
        io = reader || writer
        io.binmode if access.include?("b") || options[:binmode]
        encodings = [options[:encoding] || options[:external_encoding], options[:internal_encoding]] if encodings.empty?
        io.set_encoding(*encodings.compact) if encodings[0]
        options = options.except(:binmode, :encoding, :external_encoding, :internal_encoding)
        pid = Process.__start([*command, { in: child_input, out: child_output }.compact.merge(options)], false)
      ensure
        [child_input, child_output, *([reader, writer] unless pid)].compact.each(&:close)
      end
      io.__attach_child(pid, reader && writer)
    end
  end

  def pid = closed? ? raise(IOError, "closed stream") : @__pid

  # Closing waits for the child. A stream that goes both ways hands its writing to a second pipe.
  def __attach_child(pid, writer)
    @__pid = pid
    define_singleton_method(:close) do
      writer&.close
      super()
      @__pid = nil
      Process.__set_last_status(Process::Status.wait(pid)) if pid
      pid = nil
    end
    return self unless writer

    %i[write syswrite write_nonblock print printf puts putc].each do |name|
      define_singleton_method(name) { |*arguments, **options| writer.__send__(name, *arguments, **options) }
    end
    define_singleton_method(:<<) { |object| tap { writer << object } }
    define_singleton_method(:close_write) { writer.close }
    self
  end
end
