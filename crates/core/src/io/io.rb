class IO
  include Enumerable
  include File::Constants

  class EAGAINWaitReadable < Errno::EAGAIN
    include WaitReadable
  end

  class EAGAINWaitWritable < Errno::EAGAIN
    include WaitWritable
  end

  EWOULDBLOCKWaitReadable = EAGAINWaitReadable
  EWOULDBLOCKWaitWritable = EAGAINWaitWritable

  class << self
    def for_fd(...) = new(...)

    def open(*arguments, **options)
      io = new(*arguments, **options)
      return io unless block_given?

      begin
        yield io
      ensure
        io.close unless io.closed?
      end
    end

    def pipe(external = nil, internal = nil, **options)
      pair = __pipe()
      pair[0].set_encoding(external, internal) if external
      pair.each(&:binmode) if options[:binmode] && !external
      return pair unless block_given?

      begin
        yield pair
      ensure
        pair.each(&:close)
      end
    end

    def read(path, length = nil, offset = nil, **options)
      raise ArgumentError, "negative offset #{offset} given" if offset&.negative?

      __open_path(path, **options) do |file|
        file.seek(offset) if offset
        file.read(length)
      end
    end

    def write(path, data, offset = nil, mode: offset ? File::WRONLY | File::CREAT : "w", **options)
      __open_path(path, mode:, **options) do |file|
        file.seek(offset) if offset
        file.write(data)
      end
    end

    def binread(path, length = nil, offset = nil) = IO.read(path, length, offset, mode: "rb")
    def binwrite(path, data, offset = nil, **options) = IO.write(path, data, offset, **options, binmode: true)

    def readlines(path, *arguments, chomp: false, **options)
      __open_path(path, **options) { |file| file.readlines(*arguments, chomp:) }
    end

    def foreach(path, *arguments, chomp: false, **options, &block)
      return to_enum(:foreach, path, *arguments, chomp:, **options) unless block

      __open_path(path, **options) { |file| file.each_line(*arguments, chomp:, &block) }
      nil
    end

    def copy_stream(source, target, length = nil, offset = nil)
      unless IO === source || source.respond_to?(:readpartial) || (source.respond_to?(:read) && !source.respond_to?(:to_path))
        return File.open(source, "rb") { |file| copy_stream(file, target, length, offset) }
      end
      unless IO === target || (target.respond_to?(:write) && !target.respond_to?(:to_path))
        return File.open(target, "wb") { |file| copy_stream(source, file, length, offset) }
      end

      length, offset = length&.to_int, offset&.to_int
      copied = 0
      while copied != length && (chunk = __read_chunk(source, length ? [length - copied, 65_536].min : 65_536, offset && (offset + copied)))
        target.write(chunk)
        target.flush if IO === target
        copied += chunk.bytesize
      end
      copied
    end

    def __open_path(path, open_args: nil, **options, &)
      *arguments, options = Hash === open_args.last ? open_args : [*open_args, {}] if open_args
      File.open(File.path(path), *arguments, **options, &)
    end

    def __read_chunk(source, size, offset)
      return source.pread(size, offset) if offset

      source.respond_to?(:readpartial) ? source.readpartial(size, +"") : source.read(size, +"")
    rescue EOFError
      nil
    end

    # What `DATA` holds: the script, from after its `__END__` line.
    def __data(path, offset) = File.new(path).tap { |file| file.seek(offset) }
  end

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

  def read_nonblock(length, buffer = nil, exception: true)
    return readpartial(length, buffer) if length == 0 || wait_readable(0)
    raise EAGAINWaitReadable, "read would block" if exception

    :wait_readable
  rescue EOFError
    raise if exception
  end

  def write_nonblock(data, exception: true)
    # A pipe that is ready takes at least this much.
    return syswrite(data.to_s.byteslice(0, 512)) if wait_writable(0)
    raise EAGAINWaitWritable, "write would block" if exception

    :wait_writable
  end
end

module Kernel
  def gets(...) = ARGF.gets(...)
  def readline(...) = ARGF.readline(...)
  def readlines(...) = ARGF.readlines(...)
  def select(...) = IO.select(...)

  def open(path, *arguments, **options, &block)
    return File.open(path, *arguments, **options, &block) unless path.respond_to?(:to_open)

    opened = path.to_open(*arguments, **options)
    block ? yield(opened) : opened
  end

  module_function :gets, :readline, :readlines, :select, :open
end
