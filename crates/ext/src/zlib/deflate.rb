# Streams that compress and decompress. Output collects in a buffer, or goes to a block a chunk at a time.
module Zlib
  class ZStream
    def __check(status)
      return if status == 0
      raise NoMemoryError, "failed to allocate memory" if status == -4

      error, usual = { 1 => [StreamEnd, "stream end"], 2 => [NeedDict, "need dictionary"],
                       -2 => [StreamError, "stream error"], -3 => [DataError, "data error"],
                       -5 => [BufError, "buffer error"] }
                     .fetch(status, [VersionError, "incompatible version"])
      raise error, __message || usual
    end

    def __output = @__output ||= String.new
    def __take_output = __output.tap { @__output = nil }

    # The output so far; but a block has had that, except for what is left when the stream ends.
    def __result
      return __take_output unless block_given?

      yield __take_output if @__finished
      nil
    end

    # Threads take turns with a stream, a whole call at a time.
    def __exclusively(&) = (@__lock ||= Thread::Mutex.new).synchronize(&)

    def __check_idle = @__is_yielding && raise(InProgressError, "zlib stream is in progress")

    def __yield_chunks(size)
      @__is_yielding = true
      yield __output.slice!(0, size) while __output.bytesize >= size
    ensure
      @__is_yielding = false
    end

    def __run(flush, &)
      __check_idle
      chunk = 16_384
      loop do
        __yield_chunks(chunk, &) if block_given?
        size = __output.bytesize
        room = block_given? ? chunk - size : [size, avail_in / 16].max.clamp(1024, 8 << 20)
        status = __step(__output, room, flush)
        is_full = __output.bytesize - size == room
        case status
        when 1 then return @__finished = true
        when 0, -5 then break __check(flush == FINISH ? -5 : 0) unless is_full || (status == 0 && avail_in > 0)
        when 2 then __check(@__dictionaries&.key?(adler) ? __set_dictionary(@__dictionaries[adler]) : status)
        else __check(status)
        end
      end
    end

    def finish(&)
      __run(FINISH, &)
      __result(&)
    end

    def finished?
      total_in
      @__finished || false
    end
    alias stream_end? finished?

    def flush_next_in
      total_in
      __take_input
    end

    def flush_next_out(&) = __result(&)
    def avail_out = @__room || 0

    def avail_out=(size)
      @__room = __to_long(size)
    end

    def reset
      __check(__reset)
      @__output = @__finished = nil
    end

    def close
      total_in
      __close
    end
    alias end close
  end

  class Deflate < ZStream
    def self.deflate(data, level = nil, &)
      stream = Deflate.new(level)
      stream.__feed(data)
      stream.finish(&)
    ensure
      stream&.__close
    end

    def initialize(level = nil, window_bits = nil, memory_level = nil, strategy = nil)
      __check(__open_deflate(level || -1, window_bits || MAX_WBITS, memory_level || DEF_MEM_LEVEL, strategy || 0))
    end

    def initialize_copy(original)
      __check(__open_copy(original)) unless equal?(original)
      @__output = __output.dup
      @__lock = @__is_yielding = nil
      self
    end

    def deflate(data, flush = nil, &)
      __exclusively do
        __write(data, flush || NO_FLUSH, &)
        __result(&)
      end
    end

    def <<(data)
      __write(data, NO_FLUSH)
      self
    end

    def __write(data, flush, &)
      return __run(FINISH, &) if data.nil?

      __check_idle
      __feed(data)
      __run(flush, &) if flush != NO_FLUSH || avail_in > 0
    end

    def flush(flush = nil, &)
      __run(flush || SYNC_FLUSH, &) unless flush == NO_FLUSH
      __result(&)
    end

    def params(level, strategy) = __check(__set_parameters(__output, level || -1, strategy || 0))

    def set_dictionary(dictionary)
      __check(__set_dictionary(dictionary))
      dictionary
    end
  end

  # What follows the end of the compressed data passes through.
  class Inflate < ZStream
    def self.inflate(data, &)
      stream = Inflate.new
      stream.__feed(data)
      stream.__run(SYNC_FLUSH, &)
      stream.finish(&)
    ensure
      stream&.__close
    end

    def initialize(window_bits = nil) = __check(__open_inflate(window_bits || MAX_WBITS))

    def inflate(data, buffer: nil, &)
      raise TypeError, "buffer argument must be a string" unless buffer.nil? || (buffer = String.try_convert(buffer))

      __exclusively do
        next __inflate(data, &) unless buffer
        next __inflate(data) { yield __refill(buffer, it) } if block_given?

        __refill(buffer, __inflate(data))
      end
    end

    def __refill(buffer, bytes) = buffer.replace(bytes.force_encoding(buffer.encoding))

    def __inflate(data, &)
      return data.nil? ? __take_output : String.new.tap { __pass_through(data) } if finished?

      __write(data, &)
      result = __result(&)
      __pass_through("") if @__finished
      result
    end

    def <<(data)
      __write(data) unless (was_finished = finished?)
      __pass_through(was_finished && data || "") if @__finished
      self
    end

    def __write(data, &)
      __check_idle
      __feed(data) unless data.nil?
      __run(data.nil? ? FINISH : SYNC_FLUSH, &) if data.nil? || avail_in > 0
    end

    def __pass_through(data)
      __feed(data)
      __output << __take_input
    end

    def add_dictionary(dictionary)
      (@__dictionaries ||= {})[Zlib.adler32(dictionary)] = dictionary
      nil
    end

    def set_dictionary(dictionary)
      __check(__set_dictionary(dictionary))
      dictionary
    end

    def sync(data)
      __feed(data)
      return true if __synchronise(__output) == 0

      __take_input
      false
    end

    def sync_point? = __is_at_sync_point
  end

  def self.deflate(...) = Deflate.deflate(...)
  def self.inflate(...) = Inflate.inflate(...)
end
