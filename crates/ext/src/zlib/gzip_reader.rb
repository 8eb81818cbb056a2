module Zlib
  # `@__buffer` holds the bytes that have been decompressed or pushed back, from `@__start` on.
  class GzipReader < GzipFile
    include Enumerable

    def self.open(path, ...) = __open(path, "rb", ...)

    def self.zcat(io, options = {}, &)
      result = nil
      loop do
        reader = new(io, **options)
        block_given? ? reader.each(&) : (result ||= String.new) << reader.read.b
        io.pos -= reader.unused&.bytesize || 0
        reader.finish
        return result if io.eof?
      end
    end

    def initialize(io, options = nil)
      __attach(io, Inflate.new(-MAX_WBITS))
      __choose_encodings(options || {})
      __restart
    end

    def __restart
      @__raw = String.new
      @__buffer = String.new
      @__start = @__crc = @__lineno = @__raw_total = 0
      @__has_checked = false
      __read_header
    end

    def __read_raw
      chunk = @__io.respond_to?(:readpartial) ? @__io.readpartial(16_384) : @__io.read(16_384)
      return if chunk.nil? || chunk.empty?

      @__raw_total += chunk.bytesize
      @__raw << chunk.b
    rescue EOFError
      nil
    end

    def __take_raw(count, error, message)
      __read_raw or __refuse(error, message) while @__raw.bytesize < count
      @__raw.slice!(0, count)
    end

    def __refuse(error, message)
      exception = error.new(message)
      exception.instance_variable_set(:@input, @__raw.dup) unless @__raw.empty?
      raise exception
    end

    def __read_header
      __read_raw or __refuse(GzipFile::Error, "not in gzip format") while @__raw.bytesize < 10
      __refuse(GzipFile::Error, "not in gzip format") unless @__raw.start_with?("\x1f\x8b".b)
      method, flags, @__mtime, effort, @__os_code = @__raw.slice!(0, 10).unpack("x2CCVCC")
      raise GzipFile::Error, "unsupported compression method #{method}" unless method == 8
      raise GzipFile::Error, "multi-part gzip file is not supported" if flags[1] == 1
      raise GzipFile::Error, "encrypted gzip file is not supported" if flags[5] == 1
      raise GzipFile::Error, format("unknown flags 0x%02x", flags) if flags >= 64

      @__level = effort.anybits?(4) ? BEST_SPEED : effort.anybits?(2) ? BEST_COMPRESSION : DEFAULT_COMPRESSION
      if flags[2] == 1
        extra_length = __take_raw(2, GzipFile::Error, "not in gzip format").unpack1("v")
        __take_raw(extra_length, GzipFile::Error, "not in gzip format")
      end
      @__name, @__comment = [3, 4].map do |bit|
        next if flags[bit] == 0

        __read_raw or raise GzipFile::Error, "unexpected end of file" until (length = @__raw.index("\0"))
        @__raw.slice!(0, length + 1).chop
      end
    end

    def __buffered = @__buffer.bytesize - @__start

    # Decompresses some more, unless there is none.
    def __fill
      until @__stream.finished?
        raise GzipFile::Error, "unexpected end of file" if @__raw.empty? && !__read_raw

        @__stream.__write(@__raw)
        @__raw = @__stream.__take_input
        output = @__stream.__take_output
        next if output.empty?

        @__crc = Zlib.crc32(output, @__crc)
        @__buffer = @__buffer.byteslice(@__start..) if @__start > 0
        @__start = 0
        return @__buffer << output
      end
    end

    def __check_footer
      return if @__has_checked || !@__stream.finished? || __buffered > 0

      @__has_checked = true
      crc, length = __take_raw(8, NoFooter, "footer is not found").unpack("VV")
      raise CRCError, "invalid compressed data -- crc error" unless crc == @__crc
      raise LengthError, "invalid compressed data -- length error" unless length == @__stream.total_out & 0xffff_ffff
    end
    alias __end __check_footer

    def __take(count)
      data = @__buffer.byteslice(@__start, count)
      @__start += data.bytesize
      data
    end

    def __text(data)
      data.force_encoding(@__external)
      @__internal ? data.encode(@__internal, **@__conversion) : data
    rescue EncodingError
      data.b
    end

    def __length(length)
      __ready
      (length = __to_long(length)) < 0 ? raise(ArgumentError, "negative length #{length} given") : length
    end

    def eof?
      __ready
      __buffered == 0 && !__fill
    end
    alias eof eof?

    def read(length = nil, buffer = nil)
      wanted = length.nil? ? __ready && Float::INFINITY : __length(length)
      nil while __buffered < wanted && __fill
      data = __take([wanted, __buffered].min)
      __check_footer if data.empty? && wanted > 0
      data = length.nil? ? __text(data) : (data if wanted == 0 || !data.empty?)
      buffer&.replace(data || "")
      data && (buffer || data)
    end

    def readpartial(length, buffer = nil)
      length = __length(length)
      __end_of_file if length > 0 && eof?
      buffer ? buffer.replace(__take(length)) : __take(length)
    end

    def __end_of_file
      __check_footer
      raise EOFError, "end of file reached"
    end

    def getbyte = read(1)&.getbyte(0)

    def getc
      return __check_footer if eof?

      nil while __buffered < 8 && __fill
      __text(__take(@__buffer.byteslice(@__start, 8).force_encoding(@__external)[0].bytesize))
    end

    def readbyte = getbyte || __end_of_file
    def readchar = getc || __end_of_file
    def readline(...) = gets(...) || __end_of_file

    def ungetc(character)
      return ungetbyte(character) if Integer === character

      __ready
      @__buffer = String.new(character).b << @__buffer.byteslice(@__start..)
      @__start = 0
      nil
    end

    def ungetbyte(byte) = ungetc(String === byte ? byte.byteslice(0, 1) : (__to_long(byte) & 255).chr)

    def gets(*arguments, chomp: false) = $_ = __line(*arguments, chomp:)

    def __line(separator = $/, limit = nil, chomp: false)
      separator, limit = $/, separator unless limit || separator.nil? || String.try_convert(separator)
      limit &&= __to_long(limit)
      limit = nil if limit&.negative?
      return __ready && __text(String.new) if limit == 0

      separator &&= separator.to_str.b
      __skip_newlines if (is_paragraph = separator == "")
      return __check_footer if eof?

      separator = "\n\n" if is_paragraph
      line = __take(__line_length(separator, limit))
      __skip_newlines if is_paragraph
      @__lineno += 1
      __text(chomp && separator ? line.chomp(separator) : line)
    end

    def __skip_newlines
      @__start += 1 until eof? || @__buffer.getbyte(@__start) != 10
    end

    # A limit is stretched to the end of a character.
    def __line_length(separator, limit)
      searched = 0
      until (found = separator && @__buffer.byteindex(separator, @__start + searched))
        searched = [__buffered - (separator&.bytesize || 0), 0].max
        break if (limit && __buffered > limit + 4) || !__fill
      end
      length = found ? found - @__start + separator.bytesize : __buffered
      return length unless limit && limit < length

      whole = (limit..limit + 3).find do |size|
        @__buffer.byteslice(@__start, size).force_encoding(@__external)[-1].valid_encoding?
      end
      whole || limit
    end

    def each(*arguments, **options)
      return to_enum(:each, *arguments, **options) unless block_given?

      while (line = __line(*arguments, **options))
        raise ArgumentError, "invalid limit: 0 for each_line" if arguments.last == 0

        yield line
      end
      self
    end
    alias each_line each

    def readlines(...) = each(...).to_a

    def each_byte
      return to_enum(:each_byte) unless block_given?

      while (byte = getbyte)
        yield byte
      end
    end

    def each_char
      return to_enum(:each_char) unless block_given?

      while (character = getc)
        yield character
      end
    end

    def rewind
      to_io.seek(-@__raw_total, IO::SEEK_CUR)
      @__stream.reset
      __restart
      0
    end

    def unused
      __ready
      __check_footer
      @__raw.dup if @__has_checked && !@__raw.empty?
    end

    def pos = __ready && @__stream.total_out - __buffered
    alias tell pos
    alias total_out pos
    def lineno = __ready && @__lineno
    def external_encoding = __ready && (@__internal || @__external)

    def lineno=(number)
      __ready
      @__lineno = __to_long(number)
    end
  end
end
