class StringIO
  VERSION = "3.2.0".freeze
  MAX_LENGTH = 2**63 - 1
  SEEK_SET = 0
  SEEK_CUR = 1
  SEEK_END = 2

  include Enumerable

  def self.new(...)
    warn("#{self}::new() does not take block; use #{self}::open() instead", uplevel: 0) if block_given?
    super
  end

  def self.open(*, **)
    io = allocate
    io.__send__(:initialize, *, **)
    return io unless block_given?

    begin
      yield io
    ensure
      io.close
      io.string = nil
    end
  end

  def initialize(string = String.new(encoding: Encoding.default_external), mode = nil, **options)
    __open(string, mode, options)
  end

  def initialize_copy(other)
    __share(__convert_to_stringio(other))
    self
  end

  def reopen(*arguments, **options)
    __check_frozen
    raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 0..2)" if arguments.size > 2

    if arguments.empty?
      __revive
      rewind
    elsif arguments.size == 1 && !(String === arguments[0])
      __share(__convert_to_stringio(arguments[0]))
    else
      __open(arguments[0], arguments[1], options)
    end
    self
  end

  def set_encoding(external, _internal = nil, _options = nil)
    external = external[/\A(?:bom\|)?([^:]*)/i, 1] if String === external
    __set_encoding(external || Encoding.default_external, true)
    self
  end

  def set_encoding_by_bom
    return if closed_read? || pos != 0

    start = string&.byteslice(0, 4)&.b
    ["UTF-8", "UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE"].each do |name|
      mark = "\u{feff}".encode(name).b
      next unless start&.start_with?(mark)

      self.pos = mark.bytesize
      __set_encoding(name, false)
      return external_encoding
    end
    nil
  end

  def binmode
    __set_encoding(Encoding::BINARY, true)
    self
  end

  def internal_encoding = nil
  def fileno = nil
  def pid = nil
  def isatty = false
  alias tty? isatty
  def flush = self
  def fsync = 0
  def sync = true

  def sync=(value)
    value
  end

  def fcntl(*) = raise(NotImplementedError, "fcntl() function is unimplemented on this machine")
  def inspect = Kernel.instance_method(:to_s).bind_call(self)

  def each_byte
    return to_enum(:each_byte) unless block_given?

    while (byte = self.__getbyte)
      yield byte
    end
    self
  end

  def each_char
    return to_enum(:each_char) unless block_given?

    while (char = self.__getc)
      yield char
    end
    self
  end

  def each_codepoint
    return to_enum(:each_codepoint) unless block_given?

    each_char { |char| yield char.ord }
  end

  def readchar = getc || __end_of_file
  def readbyte = getbyte || __end_of_file
  def readline(...) = gets(...) || __end_of_file

  def sysread(length = nil, buffer = nil) = read(length, buffer) || __end_of_file
  alias readpartial sysread

  def read_nonblock(length, buffer = nil, exception: true)
    read(length, buffer) || (__end_of_file if exception)
  end

  def <<(value)
    write(value)
    self
  end

  def syswrite(value) = write(value)
  def write_nonblock(value, exception: true) = write(value) # rubocop:disable Lint/UnusedMethodArgument

  def printf(*arguments)
    write(Kernel.format(*arguments)) unless arguments.empty?
    nil
  end

  def __end_of_file = raise(EOFError, "end of file reached")

  def __convert_to_stringio(other)
    return other if StringIO === other
    unless other.respond_to?(:to_strio)
      raise TypeError, "can't convert #{other.nil? ? "nil" : other.class} into StringIO"
    end

    converted = other.to_strio
    return converted if StringIO === converted

    raise TypeError, "can't convert #{other.class} to StringIO (#{other.class}#to_strio gives #{converted.class})"
  end

  def __open(string, mode, options)
    return __attach(string, true, !string.frozen?, false) if String === string && mode.nil? && options.empty?
    raise ArgumentError, "mode specified twice" if mode && options[:mode]

    mode ||= options[:mode]
    string = String.try_convert(string) || String.new(string) unless string.nil?
    usual = string&.frozen? ? File::RDONLY : File::RDWR
    flags, letters, encoding = mode.nil? ? [usual, "", nil] : __parse_mode(mode)
    encoding = __choose_encoding(letters, encoding, options)
    access = flags & (File::WRONLY | File::RDWR)
    raise Errno::EACCES if string&.frozen? && access != File::RDONLY

    string&.clear if flags.anybits?(File::TRUNC)
    __attach(string, access != File::WRONLY, access != File::RDONLY, flags.anybits?(File::APPEND))
    return unless encoding

    name = encoding.to_s
    __set_encoding(name[/\A(?:bom\|)?([^:]*)/i, 1], false)
    set_encoding_by_bom if name.match?(/\Abom\|/i)
  end

  # The flags, the letters, and any encodings after them.
  def __parse_mode(mode)
    flags = Integer.try_convert(mode) unless String === mode
    return [flags, "", nil] if flags

    mode = String.new(mode)
    letters, encoding = mode.split(":", 2)
    raise ArgumentError, "invalid access mode #{mode}" unless letters&.match?(/\A(?:w|[ra](?!.*x))(?:[+xb]*|[+xt]*)\z/)

    flags = { "r" => File::RDONLY, "w" => File::WRONLY | File::TRUNC, "a" => File::WRONLY | File::APPEND }[letters[0]]
    [letters.include?("+") ? flags & ~File::WRONLY | File::RDWR : flags, letters, encoding]
  end

  def __choose_encoding(letters, encoding, options)
    return encoding || (Encoding::BINARY if letters.include?("b")) if options.empty?

    { binmode: %w[b t], textmode: %w[t b] }.each do |name, (same, opposite)|
      next if options[name].nil?
      raise ArgumentError, "#{name} specified twice" if letters.include?(same)
      raise ArgumentError, "both textmode and binmode specified" if letters.include?(opposite)
    end
    raise ArgumentError, "both textmode and binmode specified" if options[:binmode] && options[:textmode]

    given = options[:external_encoding] || options[:encoding]
    raise ArgumentError, "encoding specified twice" if encoding && (given || options[:internal_encoding])

    encoding || given || (Encoding::BINARY if letters.include?("b") || options[:binmode])
  end
end
