# The files that ARGV names, read as one; or standard input if it names none.
class << ARGF
  include Enumerable

  def to_s = "ARGF"
  alias inspect to_s

  def argv = ARGV
  def lineno = @__lineno || 0
  def file = __current() || @__last || $stdin
  def eof? = file.closed? || file.eof?
  alias eof eof?

  def filename = file.equal?($stdin) ? "-" : file.path
  alias path filename

  def gets(*arguments, **options)
    line = __from_next_file { |file| file.gets(*arguments, **options) }
    $. = @__lineno = lineno + 1 if line
    line
  end

  def getc = __from_next_file(&:getc)
  def getbyte = __from_next_file(&:getbyte)
  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def readlines(...) = each_line(...).to_a
  alias to_a readlines

  def each_line(*arguments, **options)
    return to_enum(:each_line, *arguments, **options) unless block_given?

    while (line = gets(*arguments, **options))
      yield line
    end
    self
  end
  alias each each_line

  def read(length = nil)
    text = nil
    __from_next_file do |file|
      part = file.read(length && (length - (text ? text.bytesize : 0)))
      text = text ? text << part : part if part
      length && text&.bytesize == length
    end
    text
  end

  def __current
    return @__file if @__file
    return if @__last && ARGV.empty?

    name = ARGV.shift
    @__file = name.nil? || name == "-" ? $stdin : File.open(name)
  end

  # The first true result of the block, moving on through the files while there is none.
  def __from_next_file
    while (file = __current())
      result = yield file
      return result if result

      file.close unless file.equal?($stdin)
      @__last = file
      @__file = nil
    end
  end
end
