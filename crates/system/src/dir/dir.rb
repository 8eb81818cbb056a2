class Dir
  include Enumerable

  class << self
    def exist?(path) = File.directory?(path)
    def empty?(path) = File.stat(path).directory? && children(path).empty?
    def entries(path, encoding: nil) = Dir.open(path, encoding:, &:to_a)
    def children(path, encoding: nil) = Dir.open(path, encoding:, &:children)
    def [](*patterns, base: nil, sort: true) = glob(patterns.size == 1 ? patterns[0] : patterns, base:, sort:)

    def foreach(path, encoding: nil, &)
      return to_enum(:foreach, path, encoding:) unless block_given?

      Dir.open(path, encoding:) { |directory| directory.each(&) }
      nil
    end

    def each_child(path, encoding: nil, &)
      return to_enum(:each_child, path, encoding:) unless block_given?

      Dir.open(path, encoding:) { |directory| directory.each_child(&) }
      nil
    end

    # Results are always sorted, which is one of the orders that `sort: false` allows.
    def glob(patterns, positional_flags = 0, flags: positional_flags, base: nil, sort: true, &)
      raise ArgumentError, "expected true or false as sort: #{sort.inspect}" unless sort == true || sort == false
      if String === patterns && patterns.b.include?("\0")
        raise ArgumentError, "nul-separated glob pattern is deprecated"
      end

      paths = (Array.try_convert(patterns) || [patterns]).flat_map { |pattern| __glob(pattern, flags, base) }
      return paths unless block_given?

      paths.each(&)
      nil
    end

    def chdir(path = ENV["HOME"] || ENV["LOGDIR"] || raise(ArgumentError, "HOME/LOGDIR not set"))
      path = File.path(path)
      return Dir.__check_move(false) && __chdir(path) unless block_given?

      previous = pwd
      Dir.__visit(-> { __chdir(path) }, -> { __chdir(previous) }) { yield path }
    end

    def fchdir(descriptor, &)
      return Dir.__check_move(false) && __fchdir(descriptor) unless block_given?

      Dir.open(".") { |previous| Dir.__visit(-> { __fchdir(descriptor) }, -> { __fchdir(previous.fileno) }, &) }
    end

    def __check_move(is_visit)
      raise "conflicting chdir during another chdir block" if @__visitor && @__visitor != Thread.current

      if @__visitor && !is_visit
        note = "\n#{@__visit.path}:#{@__visit.lineno}: note: previous chdir was here" if @__visit
        __warn_caller("conflicting chdir during another chdir block#{note}")
      end
      true
    end

    def __visit(enter, leave)
      outer = nil
      place = caller_locations(0, 1).first
      Thread.__atomically do
        __check_move(true)
        enter.call
        outer = [@__visitor, @__visit]
        @__visitor, @__visit = Thread.current, place
      end
      begin
        yield
      ensure
        @__visitor, @__visit = outer
        Thread.__uninterrupted(&leave)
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

  def chdir(&) = Dir.fchdir(fileno, &)

  def each
    return to_enum(:each) unless block_given?

    __rewind()
    while (name = __read())
      yield name
    end
    self
  end

  def each_child
    return to_enum(:each_child) unless block_given?

    each { |name| yield name unless name == "." || name == ".." }
  end
end
