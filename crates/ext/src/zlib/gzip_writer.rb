module Zlib
  class GzipWriter < GzipFile
    def self.open(path, ...) = __open(path, "wb", ...)

    def initialize(io, level = nil, strategy = nil, **options)
      __attach(io, Deflate.new(level, -MAX_WBITS, nil, strategy))
      @__level = level || DEFAULT_COMPRESSION
      @__os_code = OS_CODE
      @__crc = 0
      @__turn = Thread.__new_turn
      __choose_encodings(options)
    end

    # Other threads run during a long write, and the checksum must follow the order of the data.
    def __in_turn(&) = Thread.__in_turn(@__turn, self, &)

    def __before_header
      __ready
      raise GzipFile::Error, "header is already written" if @__has_header
    end

    def mtime=(time)
      __before_header
      @__mtime = Integer(time)
    end

    def orig_name=(name)
      __before_header
      @__name = String.new(name).b[/[^\0]*/n].force_encoding(String.new(name).encoding)
    end

    def comment=(text)
      __before_header
      @__comment = String.new(text).b[/[^\0]*/n].force_encoding(String.new(text).encoding)
    end

    def __write_header
      return if @__has_header

      @__has_header = true
      flags = (@__name ? 8 : 0) | (@__comment ? 16 : 0)
      effort = { BEST_SPEED => 4, BEST_COMPRESSION => 2 }.fetch(@__level, 0)
      @__stream.__output << [0x1f, 0x8b, 8, flags, @__mtime ||= Time.now.to_i, effort, @__os_code].pack("C4VCC")
      [@__name, @__comment].compact.each { |text| @__stream.__output << text.b << 0 }
    end

    def __send_output(flush)
      __write_header
      yield if block_given?
      @__stream.__run(flush) unless flush == NO_FLUSH
      @__io.write(@__stream.__take_output) unless @__stream.__output.empty?
    end

    def write(*objects)
      __ready
      objects.sum do |object|
        data = String === object ? object : object.to_s
        data = __converted(data) if @__internal
        __in_turn do
          @__crc = Zlib.crc32(data, @__crc)
          __send_output(@__sync ? SYNC_FLUSH : NO_FLUSH) { @__stream << data }
        end
        @__io.flush if @__sync && @__io.respond_to?(:flush)
        data.bytesize
      end
    end

    def __converted(text)
      text.encode(@__external)
    rescue EncodingError
      text
    end

    def flush(flush = nil)
      __ready
      __in_turn { __send_output(flush || SYNC_FLUSH) }
      @__io.flush if @__io.respond_to?(:flush)
      self
    end

    def finish = __in_turn { super }

    def __end
      __write_header
      @__stream.__run(FINISH)
      __send_output(NO_FLUSH) { @__stream.__output << [@__crc, @__stream.total_in].pack("VV") }
    end

    def pos = __ready && @__stream.total_in
    alias tell pos
    alias total_in pos

    def <<(object) = tap { write(object) }
    def printf(template, *arguments) = write(format(template, *arguments)).then { nil }

    def putc(character)
      character.tap { write(String === character ? character[0] : (__to_long(character) & 255).chr) }
    end

    def print(*objects)
      write(*objects.flat_map { |object| [$,, object] }.drop(1), $\)
      nil
    end

    def puts(*objects)
      write("\n") if objects.empty?
      objects.flatten.each { |object| write(line = "#{object}", ("\n" unless line.end_with?("\n"))) }
      nil
    end
  end
end
