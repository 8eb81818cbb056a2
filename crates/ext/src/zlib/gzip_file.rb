# What reading and writing the gzip format (RFC 1952) share.
module Zlib
  class GzipFile
    class Error < Zlib::Error
      attr_reader :input

      def inspect = input ? "#{super.chop}, input=#{input.inspect}>" : super
    end

    class NoFooter < Error; end
    class CRCError < Error; end
    class LengthError < Error; end

    def self.wrap(*arguments, **options)
      file = new(*arguments, **options)
      return file unless block_given?

      begin
        yield file
      ensure
        file.close unless file.closed?
      end
    end

    def self.__open(path, mode, ...)
      io = File.open(path, mode)
      wrap(io, ...)
    rescue Exception # rubocop:disable Lint/RescueException
      io&.close
      raise
    end

    def __ready = @__is_open || raise(Error, "closed gzip stream")

    def __attach(io, stream)
      @__io = io
      @__stream = stream
      @__is_open = true
      __remember_path if io.respond_to?(:path)
    end

    def __remember_path
      path = @__io.path
      define_singleton_method(:path) { path }
    rescue IOError
      nil
    end

    # As for a File, except that `Encoding.default_internal` counts only once an encoding is named.
    def __choose_encodings(options)
      external, internal = __named_encodings(options)
      @__external = external ? Encoding.find(external) : Encoding.default_external
      internal ||= Encoding.default_internal if external
      internal = Encoding.find(internal) unless internal.nil? || internal == "-"
      @__internal = internal if Encoding === internal && ![internal, Encoding::BINARY].include?(@__external)
      @__conversion = options.except(:encoding, :external_encoding, :internal_encoding)
    end

    def __named_encodings(options)
      internal = options[:internal_encoding] || "-" if options.key?(:internal_encoding)
      return options[:external_encoding], internal if options[:external_encoding] || internal
      return options[:encoding] if options[:encoding].nil? || Encoding === options[:encoding]

      String.__convert(options[:encoding]).sub(/\Abom\|/i, "").split(":", 2).map do |name|
        name == "-" ? name : Encoding.find(name)
      rescue ArgumentError
        __warn_caller("Unsupported encoding #{name} ignored")
        nil
      end
    end

    def to_io = __ready && @__io
    def crc = __ready && @__crc
    def level = __ready && @__level
    def os_code = __ready && @__os_code
    def mtime = __ready && Time.at(@__mtime || 0)
    def orig_name = __ready && @__name.dup
    def comment = __ready && @__comment.dup
    def sync = __ready && (@__sync || false)
    def closed? = @__io.nil?

    def sync=(flag)
      __ready
      @__sync = flag ? true : false
    end

    def finish
      io = to_io
      begin
        __end
      ensure
        @__io = @__is_open = nil
        @__stream.__close
      end
      io
    end

    def close
      finish.tap { |io| io.close if io.respond_to?(:close) } if @__is_open
    end
  end

  # Stands in for an IO, so that `gzip` and `gunzip` need no StringIO.
  def GzipFile.__memory(data)
    @__memory ||= Class.new do
      def initialize(data) = @data = data
      def write(data) = @data << data
      def read(_size) = @data.tap { @data = nil }
    end
    @__memory.new(data)
  end

  def self.gzip(data, level: nil, strategy: nil)
    result = String.new
    writer = GzipWriter.new(GzipFile.__memory(result), level, strategy)
    writer.mtime = 0
    writer.write(String.try_convert(data) || String.new(data))
    writer.finish
    result
  end

  def self.gunzip(data)
    data = String.new(data).b
    raise GzipFile::Error, "unexpected end of string" if data.bytesize < 10

    reader = GzipReader.new(GzipFile.__memory(data), external_encoding: Encoding::BINARY)
    reader.read.tap { reader.finish }
  rescue GzipFile::NoFooter => e
    raise e.input ? GzipFile::Error.new("unexpected end of string") : e
  end
end
