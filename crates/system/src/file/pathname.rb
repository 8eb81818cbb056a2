# Pathname's own arithmetic, which never looks at a file. The standard library's additions read `@path`.
class Pathname
  VERSION = "0.4.0"
  SEPARATOR_PAT = %r{/}

  def freeze
    @path.freeze
    super
  end

  def to_s = @path.dup
  alias to_path to_s

  def ==(other) = Pathname === other && other.to_s == @path
  alias === ==
  alias eql? ==

  def <=>(other) = (@path.tr("/", "\0") <=> other.to_s.tr("/", "\0") if Pathname === other)
  def hash = @path.hash
  def inspect = "#<#{self.class}:#{@path}>"

  def absolute? = @path.start_with?("/")
  def relative? = !absolute?
  def root? = !@path.empty? && @path.count("/") == @path.size
  def parent = self + ".."

  def sub(*arguments, &block)
    return self.class.new(@path.sub(*arguments)) unless block

    replaced = @path.sub(*arguments) do |found|
      block.binding.eval("->(match) { $~ = match }").call($~) if block.source_location
      yield found
    end
    self.class.new(replaced)
  end

  def sub_ext(extension) = self.class.new(@path.delete_suffix(File.extname(@path)) + extension)

  def each_filename(&)
    return to_enum(:each_filename) unless block_given?

    self.__names.each(&)
    nil
  end

  def ascend
    return to_enum(:ascend) unless block_given?

    yield self
    path = @path
    until (path = Pathname.__without_last(path)).empty?
      yield self.class.new(path)
    end
  end

  def descend(&)
    return to_enum(:descend) unless block_given?

    ascend.reverse_each(&)
    nil
  end

  def cleanpath(consider_symlink = false)
    names = consider_symlink ? self.__names_without_dots : self.__resolved_names
    return self.class.new(absolute? ? "/" : ".") if names.empty?

    path = "#{"/" if absolute?}#{names.join("/")}"
    return self.class.new(path) unless consider_symlink && names.last != ".."
    return self.class.new("#{path}/.") if del_trailing_separator(@path).end_with?("/.")

    self.class.new(has_trailing_separator?(@path) ? add_trailing_separator(path) : path)
  end

  def +(other)
    other = Pathname.new(other) unless Pathname === other
    other.absolute? ? Pathname.new(other) : Pathname.new(Pathname.__append(@path, other.to_s))
  end
  alias / +

  def join(*others)
    return self if others.empty?

    joined = others.pop
    joined = Pathname.new(joined) unless Pathname === joined
    joined = Pathname.new(others.pop) + joined until joined.absolute? || others.empty?
    joined.absolute? ? joined : self + joined
  end

  def relative_path_from(base)
    base = base.is_a?(Pathname) ? base.cleanpath : Pathname.new(base) unless Pathname === base
    if absolute? != base.absolute?
      raise ArgumentError, "different prefix: #{(absolute? ? "/" : "").inspect} and #{base.cleanpath.to_s.inspect}"
    end

    down = self.__resolved_names
    up = base.__resolved_names
    shared = down.zip(up).take_while { |ours, theirs| ours == theirs }.size
    raise ArgumentError, "base_directory has ..: #{base.cleanpath.to_s.inspect}" if up.drop(shared).include?("..")

    steps = ([".."] * (up.size - shared)) + down.drop(shared)
    Pathname.new(steps.empty? ? "." : steps.join("/"))
  end

  def __names = @path.b.split("/").filter_map { it.force_encoding(@path.encoding) unless it.empty? }

  def __names_without_dots
    names = self.__names - ["."]
    absolute? ? names.drop_while { it == ".." } : names
  end

  def __resolved_names
    self.__names.each_with_object([]) do |name, names|
      if name == ".." && (absolute? || (names.any? && names.last != "..")) then names.pop
      elsif name != "." then names << name
      end
    end
  end

  def path = @path
  protected :path

  # These three have the names that code which reopens the class knows them by. The root has no trailing separator.
  def has_trailing_separator?(path) = del_trailing_separator(path) != path && path.count("/") != path.size
  def add_trailing_separator(path) = File.join(path, "")
  def del_trailing_separator(path) = path.byteslice(0..(path.b.rindex(%r{[^/]}) || 0))
  private :has_trailing_separator?, :add_trailing_separator, :del_trailing_separator

  class << self
    # What comes before the last name: empty if nothing does, and with a slash only if it is the root.
    def __without_last(path)
      bytes = path.b
      last = bytes.rindex(%r{[^/]}) or return ""
      slash = bytes.rindex("/", last) or return ""
      path.byteslice(0..(bytes.rindex(%r{[^/]}, slash) || slash))
    end

    # Each `..` at the start of `right` takes a name off `left`.
    def __append(left, right)
      until left.empty?
        right = right.byteslice(1..) while right == "." || right.start_with?("./", "/")
        name = File.basename(left)
        is_climbing = right == ".." || right.start_with?("../")
        break unless name == "." || (is_climbing && name != "..")

        right = right.byteslice(2..) unless name == "."
        left = __without_last(left) unless name == "/"
      end
      right = right.byteslice(1..) while right == "." || right.start_with?("./", "/")
      return left.empty? ? "." : __without_last(File.join(left, :name.name)) if right.empty?

      left.empty? ? right : File.join(left, right)
    end
  end
end

module Kernel
  def Pathname(path) = Pathname === path ? path : Pathname.new(path)
  module_function :Pathname
end
