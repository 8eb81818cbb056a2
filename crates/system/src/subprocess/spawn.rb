module Process
  class << self
    def spawn(*arguments) = __start(arguments, false)
    def exec(*arguments) = __start(arguments, true)

    def __start(arguments, replaces_process)
      options = __as_options(arguments.last)&.tap { arguments.pop } || {}
      changes = __as_options(arguments.first)&.tap { arguments.shift } || {}
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if arguments.empty?

      words = __command_words(*arguments)
      environment = __child_environment(changes, __flag(options[:unsetenv_others], "unsetenv_others"))
      settings = options.select { |key, _| Symbol === key && !__descriptor(key) }
      redirections = options.except(*settings.keys)
      settings.delete(:unsetenv_others)
      opened = []
      begin
        __spawn(words, environment, __descriptor_pairs(redirections, opened), settings, replaces_process)
      rescue SystemCallError
        __set_last_status(Status.__new(-1, 127 << 8)) unless replaces_process
        raise
      ensure
        Thread.__uninterrupted { opened.each(&:close) }
      end
    end

    # Some libraries give these a `to_hash`.
    def __as_options(argument) = (Hash.try_convert(argument) unless String === argument || Array === argument)

    # The program, then its `argv`. A lone String goes to the shell only if it uses the shell's syntax.
    def __command_words(command, *arguments)
      if (pair = Array.try_convert(command))
        raise ArgumentError, "wrong first argument" unless pair.size == 2

        return [File.path(pair[0]), pair[1], *arguments]
      end
      command = File.path(command)
      return [command, command, *arguments] unless arguments.empty?

      words = command.b.split
      raise Errno::ENOENT, command if words.empty?

      __needs_shell?(command.b, words[0]) ? ["/bin/sh", "sh", "-c", command] : [words[0], *words]
    end

    def __needs_shell?(command, first)
      command.count("*?{}[]<>()~&|\\\\$;'`\"\n#") > 0 || first.include?("=") ||
        %w[! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for
           getopts hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until
           wait while].include?(first)
    end

    def __child_environment(changes, is_fresh)
      environment = is_fresh ? {} : ENV.to_h
      changes.each do |name, value|
        name = String.__convert(name)
        raise ArgumentError, "environment name contains a equal : #{name}" if name.include?("=")

        environment[name] = value
      end
      environment.filter_map { |name, value| name.b << "=" << String.__convert(value).b unless value.nil? }
    end

    def __descriptor_pairs(redirections, opened)
      sources = {}
      within_child = {}
      redirections.each do |key, source|
        targets = (Array === key ? key : [key]).map { __descriptor(it) || raise(ArgumentError, "wrong exec option") }
        repeated = targets.find { sources.key?(it) || within_child.key?(it) || targets.count(it) > 1 }
        raise ArgumentError, "fd #{repeated} specified twice" if repeated

        if Array === source && source[0] == :child
          targets.each { within_child[it] = __descriptor(source[1]) || raise(ArgumentError, "wrong exec redirect") }
        else
          descriptor = __source_descriptor(source, targets.all? { it == 1 || it == 2 }, opened)

          targets.each { sources[it] = descriptor }
        end
      end
      sources.merge(within_child.transform_values { __final_source(it, within_child, sources) }).flatten
    end

    def __final_source(descriptor, within_child, sources)
      within_child.size.times { descriptor = within_child.fetch(descriptor, descriptor) }
      raise ArgumentError, "cyclic child fd redirection from #{descriptor}" if within_child.key?(descriptor)

      source = sources.fetch(descriptor) { descriptor <= 2 ? descriptor : -1 }
      raise ArgumentError, "child fd #{descriptor} is not redirected" if source < 0

      source
    end

    def __source_descriptor(source, is_output, opened)
      return -1 if source == :close
      raise ArgumentError, "wrong exec redirect symbol: #{source}" if Symbol === source && !__descriptor(source)
      unless String === source || Array === source
        return __descriptor(source) || raise(ArgumentError, "wrong exec redirect action")
      end

      path, mode, permissions = String === source ? [source, is_output ? "w" : "r"] : source
      opened.push(File.open(path, mode || "r", permissions || 0o644)).last.fileno
    end

    def __descriptor(name)
      case name
      when Symbol then %i[in out err].index(name)
      when Integer then name < 0 ? raise(ArgumentError, "negative file descriptor") : name
      else IO.try_convert(name)&.__redirected_descriptor
      end
    end
  end
end

module Kernel
  def spawn(*arguments) = Process.__start(arguments, false)
  def exec(*arguments) = Process.__start(arguments, true)
  def `(command) = IO.__read_command(String.__convert(command))

  def system(*arguments, exception: false, **options)
    Process.__flag(exception, "exception")
    # A failure here must not pass for the command's.
    Process.__flush_output
    begin
      pid = Process.__start(options.empty? ? arguments.dup : [*arguments, options], false)
    rescue SystemCallError
      return exception ? Kernel.raise : nil
    end
    status = Process.__set_last_status(Process::Status.wait(pid))
    return true if status.success?
    return false unless exception

    cause = status.to_s.delete_prefix("pid #{pid} ")
    Kernel.raise "Command failed with #{cause}: #{arguments.grep_v(Hash).flatten.first}"
  end

  module_function :spawn, :exec, :`, :system
end
