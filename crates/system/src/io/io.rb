class IO
  include Enumerable
  include File::Constants

  class EAGAINWaitReadable < Errno::EAGAIN
    include WaitReadable
  end

  class EAGAINWaitWritable < Errno::EAGAIN
    include WaitWritable
  end

  class EINPROGRESSWaitReadable < Errno::EINPROGRESS
    include WaitReadable
  end

  class EINPROGRESSWaitWritable < Errno::EINPROGRESS
    include WaitWritable
  end

  EWOULDBLOCKWaitReadable = EAGAINWaitReadable
  EWOULDBLOCKWaitWritable = EAGAINWaitWritable

  class << self
    def copy_stream(source, target, length = nil, offset = nil)
      length &&= __to_long(length)
      offset &&= __to_long(offset)
      __with_end(source, "rb", :readpartial, :read) do |input|
        __with_end(target, "wb", :write) { |output| __copy(input, output, length, offset) }
      end
    end

    # Yields a stream for an IO, for an object that has one of the methods, or for a path.
    def __with_end(object, mode, *methods, &)
      return yield object if IO === object
      return yield object if methods.any? { object.respond_to?(it) } && !object.respond_to?(:to_path)

      stream = IO.try_convert(object)
      stream ? yield(stream) : File.open(File.path(object), mode, &)
    end

    def __copy(input, output, length, offset)
      raise ArgumentError, "cannot specify src_offset for non-IO" if offset && !(IO === input)

      input.readpartial(0) if IO === input
      output.write if IO === output
      copied = 0
      while copied != length
        size = length&.between?(0, copied + 16_384) ? length - copied : 16_384
        chunk = __read_chunk(input, size, offset && (offset + copied), IO === output && chunk ? chunk : "".b) or break
        IO === output ? output.__write_bytes(chunk) : output.write(chunk)
        copied += chunk.bytesize
      end
      copied
    end

    def __read_chunk(input, size, offset, buffer)
      return input.pread(size, offset, buffer) if offset

      buffer if input.respond_to?(:readpartial) ? input.readpartial(size, buffer) : input.read(size, buffer)
    rescue EOFError
      nil
    end

    # What `DATA` holds: the script, from after its `__END__` line.
    def __data(path, offset) = File.new(path).tap { |file| file.seek(offset) }
    def __piped_data(rest) = STDIN.tap { it.ungetbyte(rest) }
  end

  def each_byte
    return to_enum(:each_byte) unless block_given?

    while (byte = __getbyte())
      yield byte
    end
    self
  end

  def each_char
    return to_enum(:each_char) unless block_given?

    while (char = __getc())
      yield char
    end
    self
  end

  def each_codepoint = block_given? ? each_char { |char| yield char.ord } : to_enum(:each_codepoint)
end

module Kernel
  def gets(...) = ARGF.gets(...)
  def readline(...) = ARGF.readline(...)
  def readlines(...) = ARGF.readlines(...)

  module_function :gets, :readline, :readlines
end
