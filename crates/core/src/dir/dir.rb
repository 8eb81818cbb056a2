class Dir
  include Enumerable

  class << self
    def exist?(path) = File.directory?(path)
    def empty?(path) = File.stat(path).directory? && __children(path).empty?
    def entries(path, encoding: nil) = [+".", +"..", *children(path, encoding:)]
    def [](*patterns, base: nil, sort: true) = glob(patterns.size == 1 ? patterns[0] : patterns, base:, sort:)

    def children(path, encoding: nil)
      names = __children(path)
      encoding ? names.each { |name| name.force_encoding(encoding) } : names
    end

    def foreach(path, encoding: nil, &)
      return to_enum(:foreach, path, encoding:) unless block_given?

      entries(path, encoding:).each(&)
      nil
    end

    def each_child(path, encoding: nil, &)
      return to_enum(:each_child, path, encoding:) unless block_given?

      children(path, encoding:).each(&)
      nil
    end

    # Results are always sorted, which is one of the orders that `sort: false` allows.
    def glob(patterns, positional_flags = 0, flags: positional_flags, base: nil, sort: true, &)
      raise ArgumentError, "expected true or false as sort: #{sort.inspect}" unless sort == true || sort == false

      paths = (Array.try_convert(patterns) || [patterns]).flat_map { |pattern| __glob(pattern, flags, base) }
      return paths unless block_given?

      paths.each(&)
      nil
    end

    def chdir(path = home)
      return __chdir(path) unless block_given?

      path = File.path(path)
      previous = pwd
      __chdir(path)
      begin
        yield path
      ensure
        __chdir(previous)
      end
    end

    def open(path, encoding: nil)
      directory = new(path, encoding:)
      return directory unless block_given?

      begin
        yield directory
      ensure
        directory.close
      end
    end
  end

  def initialize(path, encoding: nil)
    @__path = File.path(path)
    @__location = File.absolute_path(@__path)
    @__encoding = encoding
    @__names = Dir.entries(@__path, encoding:)
    @__position = 0
  end

  def path = @__path.dup
  alias to_path path

  def inspect = "#<#{self.class}:#{@__path}>"
  def close = @__names = nil
  def chdir(&) = Dir.chdir(@__location, &)
  def children = to_a - [".", ".."]
  def each_child(&) = block_given? ? children.each(&) && self : to_enum(:each_child)
  def read = self.__names[@__position]&.tap { @__position += 1 }
  def tell = self.__names && @__position
  alias pos tell

  def pos=(position)
    @__position = self.__names && position
  end

  def seek(position)
    self.pos = position
    self
  end

  def rewind
    seek(0)
    @__names = Dir.entries(@__location, encoding: @__encoding)
    self
  end

  def each
    return to_enum(:each) unless block_given?

    rewind
    while (name = read)
      yield name
    end
    self
  end

  def __names = @__names || raise(IOError, "closed directory")
end
