class Ripper
  translation = Prism::Translation::Ripper

  Version = "0.1.0".freeze
  PARSER_EVENT_TABLE = translation::PARSER_EVENT_TABLE.dup
  SCANNER_EVENT_TABLE = translation::SCANNER_EVENT_TABLE.dup
  translation.constants.grep(/\AEXPR_/).each { const_set(it, translation.const_get(it)) }

  def self.lex_state_name(state)
    state.to_int.zero? ? +"NONE" : Prism::Translation::Ripper.lex_state_name(state.to_int)
  end

  # Removes up to `width` columns of indentation, and gives the number of bytes that those were.
  def self.dedent_string(string, width)
    column = count = 0
    while column < width
      case string.getbyte(count)
      when 32 then column += 1
      when 9 then break if (column += 8 - column % 8) > width
      else break
      end
      count += 1
    end
    string.bytesplice(0, count, "")
    count
  end

  def initialize(source, filename = nil, lineno = nil)
    unless source.respond_to?(:gets) || source.respond_to?(:to_str)
      raise TypeError, "wrong argument; expected String or IO, but got #{source.class}"
    end

    filename = filename.nil? ? "(ripper)" : String.new(filename)
    @__run = Run.new(self, source, filename, lineno.nil? ? 1 : Integer(lineno))
  end

  def parse = __run.parse
  def filename = __run.filename.dup
  def lineno = __run.lineno
  def column = __run.column
  def state = __run.state
  def token = __run.token
  def encoding = __run.encoding
  def error? = __run.error?
  def end_seen? = __run.end_seen?

  def yydebug = false
  def debug_output = @__debug_output

  def yydebug=(flag)
    raise NotImplementedError, "Boule's parser has no tables to trace" if flag
  end

  def debug_output=(output)
    @__debug_output = output
  end

  private

  def dedent_string(string, width) = Ripper.dedent_string(string, width)
  def __run = @__run || raise(ArgumentError, "method called for uninitialized object")
end
