module Process
  class << self
    def spawn(*arguments) = __start(arguments, false)
    def exec(*arguments) = __start(arguments, true)

    def __start(arguments, replaces_process)
      options = Hash.try_convert(arguments.last) && __to_hash(arguments.pop) || {}
      changes = Hash.try_convert(arguments.first) && __to_hash(arguments.shift) || {}
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if arguments.empty?

      words = __command_words(*arguments)
      environment = __environment(changes, __flag(options[:unsetenv_others], :unsetenv_others))
      # Descriptors opened here never outlive an exec, so there are no others to close.
      __flag(options[:close_others], :close_others)
      group = options[:pgroup] == true ? 0 : options[:pgroup] || nil
      raise ArgumentError, "negative process group ID : #{group}" if group && __to_long(group) < 0

      settings = [options[:chdir] && File.path(options[:chdir]), group, options[:umask]]
      redirections = options.except(:unsetenv_others, :pgroup, :chdir, :umask, :close_others)
      opened = []
      begin
        __spawn(words, environment, __descriptor_pairs(redirections, opened), settings, replaces_process)
      rescue SystemCallError
        __set_last_status(Status.__new(-1, 127 << 8)) unless replaces_process
        raise
      ensure
        opened.each(&:close)
      end
    end

    def __flag(value, name)
      raise ArgumentError, "expected true or false as #{name}: #{value.inspect}" unless [true, false, nil].include?(value)

      value
    end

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
        %w[! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for getopts hash if in jobs
           read readonly return set shift then times trap type ulimit umask unalias unset until wait while].include?(first)
    end

    def __environment(changes, is_fresh)
      environment = is_fresh ? {} : ENV.to_h
      changes.each do |name, value|
        name = "" + name
        raise ArgumentError, "environment name contains a equal : #{name}" if name.include?("=")

        environment[name] = value
      end
      environment.compact.flatten
    end

    def __descriptor_pairs(redirections, opened)
      sources = {}
      within_child = {}
      redirections.each do |key, source|
        targets = (Array === key ? key : [key]).map { __descriptor(it) || __reject_option(it) }
        if Array === source && source[0] == :child
          targets.each { within_child[it] = __descriptor(source[1]) || raise(ArgumentError, "wrong exec redirect") }
        else
          descriptor = __source_descriptor(source, targets.all? { it == 1 || it == 2 }, opened)
          targets.each { sources[it] = descriptor }
        end
      end
      sources.merge(within_child.transform_values { sources.fetch(it, it) }).flatten
    end

    def __source_descriptor(source, is_output, opened)
      return -1 if source == :close
      return __descriptor(source) || raise(ArgumentError, "wrong exec redirect action") unless String === source || Array === source

      path, mode, permissions = String === source ? [source, is_output ? "w" : "r"] : source
      opened.push(File.open(path, mode || "r", permissions || 0o644)).last.fileno
    end

    def __descriptor(name)
      case name
      when Symbol then %i[in out err].index(name)
      when Integer then name < 0 ? raise(ArgumentError, "negative file descriptor") : name
      else IO.try_convert(name)&.fileno
      end
    end

    def __reject_option(key)
      raise NotImplementedError, "the #{key} option is not supported" if Symbol === key && key.start_with?("rlimit_", "uid", "gid")

      raise ArgumentError, Symbol === key ? "wrong exec option symbol: #{key}" : "wrong exec option"
    end
  end
end

module Kernel
  def spawn(*arguments) = Process.__start(arguments, false)
  def exec(*arguments) = Process.__start(arguments, true)
  def `(command) = IO.popen("" + command, &:read)

  def system(*arguments, exception: false, **options)
    Process.__flag(exception, :exception)
    begin
      pid = Process.__start(options.empty? ? arguments.dup : [*arguments, options], false)
    rescue SystemCallError
      return exception ? Kernel.raise : nil
    end
    status = Process.wait2(pid)[1]
    return true if status.success?
    return false unless exception

    Kernel.raise "Command failed with #{status.to_s.delete_prefix("pid #{pid} ")}: #{arguments.grep_v(Hash).flatten.first}"
  end

  module_function :spawn, :exec, :`, :system
end
