module Boule
  module Extensions
    class << self
      def __rb_file_open_str(path, mode) = File.new(path, mode)
      def __rb_io_fdopen(descriptor, flags, path) = (path ? File : IO).for_fd(descriptor, flags & 3, path:)
      def __glob(pattern) = Dir.glob(pattern)
      def __rb_io_addstr(io, text) = io << text
      def __rb_io_printf(io, *arguments) = (io.write(format(*arguments)) && nil unless arguments.empty?)
      def __rb_io_puts(io, *lines) = IO === io ? __call_core(io, :puts, *lines) : __puts_to(io, lines)
      def __rb_io_print(io, *parts) = parts.each { io.write(it) } && $\&.then { io.write(it) && nil }
      def __rb_io_gets(io) = io.gets("\n")
      def __rb_io_flush(io) = IO === io ? __call_core(io, :flush) : io.flush
      def __rb_io_ascii8bit_binmode(io) = io.binmode
      def __rb_write_error(text) = $stderr.write(text)
      def __rb_file_directory_p(_receiver, path) = File.directory?(path)
      def __rb_file_size(file) = File === file ? file.size : __to_integer(file.size)

      def __puts_to(io, lines)
        lines = lines.flatten.map(&:to_s)
        (lines.empty? ? [""] : lines).each { it.end_with?("\n") ? io.write(it) : io.write(it, "\n") }
        nil
      end

      # Says which of the events have come.
      def __wait_for_descriptor(descriptor, events, seconds)
        IO.for_fd(descriptor, autoclose: false).then { Fiber.current_scheduler.io_wait(it, events, seconds) } || 0
      end

      # The flags for `open`, and the encodings that a mode and its options name.
      def __parse_mode(mode, options)
        options ||= {}
        raise ArgumentError, "mode specified twice" if mode && options[:mode]

        mode ||= options[:mode] || "r"
        letters, *names = Integer === mode ? [nil] : __to_string(mode).split(":")
        access = { "r" => 0, "w" => File::WRONLY | File::CREAT | File::TRUNC, "a" => File::WRONLY | File::CREAT | File::APPEND }
        raise ArgumentError, "invalid access mode #{mode}" unless letters.nil? || letters.match?(/\A(?!.*(?:b.*t|t.*b))(?:[ra][+bt]*|w[+btx]*)\z/)

        flags = letters ? access[letters[0]] | (letters.include?("x") ? File::EXCL : 0) : mode
        flags = flags & ~3 | File::RDWR if letters&.include?("+")
        named = __named_encodings(options)
        raise ArgumentError, "encoding specified twice" if named && names.any?

        names = named || names
        is_binary = letters&.include?("b") || options[:binmode]
        has_mark = String === names[0] && names[0].match?(/\Abom\|/i)
        names[0] = names[0][4..] if has_mark
        external, internal = names.map { Encoding.find(it) unless it.nil? || it == "-" }
        external ||= Encoding::BINARY if is_binary
        kind = (is_binary ? 0x4 : 0) | (letters&.include?("t") || options[:textmode] ? 0x1000 : 0) | (has_mark ? 0x100000 : 0)
        [flags | (options[:flags] || 0), kind, external, (internal unless internal == external), mode, options[:perm]]
      end

      def __named_encodings(options)
        return options.values_at(:external_encoding, :internal_encoding) if options[:external_encoding] || options[:internal_encoding]

        options[:encoding]&.then { Encoding === it ? [it] : __to_string(it).split(":") }
      end

      def __rb_fiber_scheduler_close(scheduler) = %i[scheduler_close close].find { scheduler.respond_to?(it, true) }&.then { scheduler.__send__(it) }
      def __rb_fiber_scheduler_io_wait_readable(scheduler, io) = scheduler.io_wait(io, IO::READABLE, io.timeout)
      def __rb_fiber_scheduler_io_wait_writable(scheduler, io) = scheduler.io_wait(io, IO::WRITABLE, io.timeout)
      def __rb_fiber_scheduler_yield(scheduler) = scheduler.respond_to?(:yield, true) ? scheduler.__send__(:yield) : scheduler.kernel_sleep(0)

      def __ruby_setenv(name, value) = ENV[name] = value
      def __ruby_script(name) = $PROGRAM_NAME = name
      def __signal_name(number) = Signal.signame(number)
      def __rb_env_clear = ENV.clear
      def __ruby_unsetenv(name) = ENV.delete(name)

      def __rb_thread_alone = Thread.list.size == 1
      def __rb_thread_wakeup_alive(thread) = (thread.wakeup if thread.alive?)
      def __start_thread(body) = Thread.start(&body)
      def __new_fiber(body, storage) = Fiber.new(blocking: true, storage:, &body)
      def __at_exit(body) = at_exit(&body)
      def __rb_ractor_make_shareable_copy(object) = Ractor.make_shareable(object, copy: true)
      def __ractor_storage = Ractor.__table(true)
      def __rb_process_status_wait(pid, flags) = Process::Status.wait(pid, flags)
    end
  end
end
