# The files that a list names, read as one; or standard input if it names none.
#
# `@__file` stays the last file read until the next is needed. `@__state` is nil before the first, :open while a named
# file is being read, :ended after one, and :stdin if the list was empty from the start.
ARGF.class.class_eval do
  def __opaque = true

  include Enumerable

  def initialize(*names)
    @__names = names
  end

  def initialize_copy(original)
    __check_frozen
    @__names = original.argv.dup
  end

  def to_s = "ARGF"
  alias_method :inspect, :to_s

  def argv = @__names || ARGV
  def lineno = @__lineno || 0
  def inplace_mode = @__backup_suffix

  def lineno=(number)
    @__lineno = __to_long(number)
    IO.__remember_line_number(@__lineno) if equal?(ARGF)
  end

  def inplace_mode=(suffix)
    suffix &&= String.__convert(suffix)
    raise ArgumentError, "string contains null byte" if suffix && suffix.each_codepoint.include?(0)

    @__backup_suffix = suffix ? -suffix : nil
  end

  def file
    __advance()
    @__file
  end

  def filename
    __advance()
    @__filename
  end
  alias_method :path, :filename

  def to_io = file.to_io
  def closed? = file.closed?
  def fileno = __stream("no stream").fileno
  alias_method :to_i, :fileno
  def pos = __stream("no stream to tell").pos
  alias_method :tell, :pos
  def seek(*arguments) = __stream("no stream to seek").seek(*arguments)

  def pos=(position)
    __stream("no stream to set position").pos = position
  end

  def rewind
    stream = __stream("no stream to rewind")
    @__lineno = lineno - stream.lineno if IO === stream
    stream.rewind
  end

  def eof? = file.eof?
  alias_method :eof, :eof?

  def skip
    __finish_file() if @__state == :open
    self
  end

  def close
    __advance()
    __finish_file() if @__state == :open
    @__lineno = 0 if argv.empty?
    self
  end

  def binmode? = !!@__binary

  def binmode
    @__binary = true
    @__file.binmode if @__state == :open
    self
  end

  def external_encoding = @__file ? @__file.external_encoding : Encoding.default_external
  def internal_encoding = @__file ? @__file.internal_encoding : Encoding.default_external

  def set_encoding(...)
    stream = __stream("no stream to set encoding")
    stream.set_encoding(...)
    @__encodings = [stream.external_encoding, stream.internal_encoding]
    self
  end

  def gets(...) = IO.__remember_line(__next_line(...))
  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def getc = __first_from_files(&:getc)
  def getbyte = __first_from_files(&:getbyte)
  def readchar = getc || raise(EOFError, "end of file reached")
  def readbyte = getbyte || raise(EOFError, "end of file reached")

  def readlines(*arguments, **options)
    lines = []
    __each_line("readlines", arguments, options) { lines << it }
    lines
  end
  alias_method :to_a, :readlines

  def each_line(*arguments, **options)
    return to_enum(:each_line, *arguments, **options) unless block_given?

    __each_line("each_line", arguments, options) { yield it }
    self
  end
  alias_method :each, :each_line

  def each_byte
    return to_enum(:each_byte) unless block_given?

    while (byte = getbyte)
      yield byte
    end
    self
  end

  def each_char
    return to_enum(:each_char) unless block_given?

    while (char = getc)
      yield char
    end
    self
  end

  def each_codepoint = block_given? ? each_char { |char| yield char.ord } : to_enum(:each_codepoint)

  def read(length = nil, buffer = nil)
    text = buffer && String.__convert(buffer).clear
    __first_from_files do |stream|
      part = stream.read(length && (__to_long(length) - (text ? text.bytesize : 0)))
      text = text ? text << part : part if part
      length && text&.bytesize == __to_long(length)
    end
    text
  end

  def readpartial(length, buffer = nil) = __read_some(buffer, true) { it.readpartial(length, buffer) }

  def read_nonblock(length, buffer = nil, exception: true)
    unless [true, false].include?(exception)
      raise ArgumentError, "expected true or false as exception: #{exception.inspect}"
    end

    __read_some(buffer, exception) { it.read_nonblock(length, buffer, exception:) }
  end

  def to_write_io = @__output || raise(IOError, "not opened for writing")
  def write(*objects) = to_write_io.write(*objects)
  def print(...) = to_write_io.print(...)
  def printf(...) = to_write_io.printf(...)
  def putc(...) = to_write_io.putc(...)
  def puts(...) = to_write_io.puts(...)

  def <<(object)
    to_write_io << object
    self
  end

  def __stream(problem) = __advance() ? @__file : raise(ArgumentError, problem)

  def __each_line(name, arguments, options)
    while (line = __next_line(*arguments, **options))
      raise ArgumentError, "invalid limit: 0 for #{name}" if line.empty? && arguments.last == 0

      yield line
    end
  end

  def __next_line(...)
    while __advance()
      line = IO === @__file ? @__file.__next_line(...) : @__file.gets(...)
      if line
        self.lineno += 1
        return line
      end
      return if @__state == :stdin

      __finish_file()
    end
  end

  # The first true result of the block, moving on through the files while there is none.
  def __first_from_files
    while __advance()
      result = yield @__file
      return result if result || @__state == :stdin

      __finish_file()
    end
  end

  # The end of any file but the last reads as an empty String.
  def __read_some(buffer, raises)
    String.__convert(buffer).clear if buffer
    if __advance()
      part = begin
        yield @__file
      rescue EOFError
        nil
      end
      return part if part

      __finish_file() unless @__state == :stdin
      return buffer || "".b unless argv.empty?
    end
    raise EOFError, "end of file reached" if raises
  end

  # Opens the next file if one is due. False if there is none left.
  def __advance
    return true if @__state == :open

    if argv.empty?
      return false if @__state == :ended

      __warn_caller("Can't do inplace edit for stdio") if @__backup_suffix && @__state != :stdin
      @__state, @__file, @__filename = :stdin, $stdin, +"-"
      return true
    end
    @__state = :ended
    @__filename = File.path(argv.shift)
    if @__filename == "-" && @__backup_suffix
      __warn_caller("Can't do inplace edit for stdio; skipping")
      return __advance()
    end
    stream = @__filename == "-" ? $stdin : __open_file(@__filename)
    return __advance() unless stream

    @__file, @__state = stream, :open
    true
  end

  # Nil if it is to be edited, and cannot be.
  def __open_file(name)
    stream = File.open(name)
    return stream.close if @__backup_suffix && !__redirect_output(name, stream.stat)

    stream.binmode if @__binary
    stream.set_encoding(*@__encodings) if @__encodings
    stream
  end

  # What the program prints takes the file's place, until another file is edited.
  def __redirect_output(name, status)
    __move_aside(name) or return false
    previous = @__output
    $stdout = @__output = File.open(name, "w", status.mode & 0o7777)
    previous&.close
    @__output.chmod(status.mode & 0o7777)
    @__output.binmode if @__binary
    true
  end

  def __move_aside(name)
    return File.unlink(name) if @__backup_suffix.empty?

    suffix = @__backup_suffix.encoding.ascii_compatible? ? @__backup_suffix : @__backup_suffix.encode(name.encoding)
    File.rename(name, name + suffix)
  rescue SystemCallError => e
    action = suffix ? "rename #{name} to #{name + suffix}" : "remove #{name}"
    __warn_caller("Can't #{action}: #{e.class.new.message}, skipping file")
    false
  end

  def __finish_file
    @__file.close unless @__file.equal?($stdin)
    @__state = :ended
    @__output.flush if @__output && !@__output.closed?
  end
end
