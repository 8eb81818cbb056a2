class Ripper
  # One source on its way to one Ripper: every scanner event, and then the parser events.
  class Run
    ERROR_EVENTS = {
      alias_argument_numbered_reference: [:on_alias_error, "can't make alias for the number variables"],
      argument_formal_class: [:on_param_error, "formal argument cannot be a class variable"],
      argument_formal_constant: [:on_param_error, "formal argument cannot be a constant"],
      argument_formal_global: [:on_param_error, "formal argument cannot be a global variable"],
      argument_formal_ivar: [:on_param_error, "formal argument cannot be an instance variable"],
      class_name: [:on_class_name_error, "class/module name must be CONSTANT"],
      module_name: [:on_class_name_error, "class/module name must be CONSTANT"],
      write_target_in_method: [:on_assign_error, "dynamic constant assignment"]
    }.freeze
    AMBIGUOUS = { ambiguous_first_argument_plus: "+", ambiguous_first_argument_minus: "-", ambiguous_slash: "/" }.freeze

    attr_reader :filename, :lineno, :column, :state, :token

    def initialize(ripper, input, filename, first_line)
      @ripper = ripper
      @input = input
      @filename = filename
      @first_line = first_line
    end

    def encoding = @result ? @result.encoding : Encoding::US_ASCII
    def error? = @result ? @result.failure? : false
    def end_seen? = @result ? !@result.data_loc.nil? : false

    def parse
      raise ArgumentError, "Ripper#parse is not reentrant" if @lineno
      return if @result

      begin
        @source = without_byte_order_mark(read)
        @result = Prism.parse_lex(@source, line: @first_line, encoding: @source.encoding, partial_script: true)
        @result.errors.each { raise ArgumentError, it.message if it.level == :argument }
        dispatch_all
      ensure
        @lineno = @column = @state = @token = nil
      end
    end

    def dispatch(event, lineno, column, *arguments)
      @lineno = lineno
      @column = column
      @ripper.__send__(event, *arguments)
    end

    # What the handler of a token gave. The tree splits a few tokens in its own way, and those are handled now.
    def scanned(event, lineno, column, text)
      token = @tokens[[lineno, column]]
      token && token.event == event && token.text == text ? token.value : dispatch(event, lineno, column, text)
    end

    private

    def read
      return @input.to_str unless @input.respond_to?(:gets)

      lines = []
      while (line = @input.gets)
        raise TypeError, "gets returned #{line.class} (expected String or nil)" unless String === line

        lines << line
      end
      lines.join
    end

    def without_byte_order_mark(source)
      source.b.start_with?("\xEF\xBB\xBF".b) ? source.byteslice(3..).force_encoding(Encoding::UTF_8) : source
    end

    def dispatch_all
      @state = EXPR_BEG
      wants_tree = wants_tree?
      tokens = Scanner.new(@result).tokens
      @result.magic_comments.each { at(:on_magic_comment, it.key_loc, it.key.tr("-", "_"), it.value) }
      tokens.each { scan(it, wants_tree) }
      @tokens = tokens.to_h { [[it.lineno, it.column], it] }
      @result.warnings.each { report_warning(it) }
      return report_error(@result.errors.first, tokens) if error?

      @result.value.first.accept(Walker.new(self, @source)) if wants_tree
    end

    # A Ripper that only collects tokens is spared the walk.
    def wants_tree?
      PARSER_EVENT_TABLE.each_key.any? do |event|
        next false if event.end_with?("_error") || event == :heredoc_dedent

        handler = Kernel.instance_method(:method).bind_call(@ripper, :"on_#{event}")
        !handler.original_name.start_with?("_dispatch_")
      end
    end

    def scan(token, wants_tree)
      @state = token.state
      @token = token.text
      token.value = dispatch(token.event, token.lineno, token.column, token.text.dup)
      dispatch(:on_heredoc_dedent, @lineno, @column, nil, token.dedent) if token.dedent && !wants_tree
    end

    def at(event, location, *arguments) = dispatch(event, location.start_line, location.start_column, *arguments)

    def report_warning(warning)
      operator = AMBIGUOUS[warning.type]
      return at(:on_arg_ambiguous, warning.location, operator) if operator

      at(warning.level == :default ? :warn : :warning, warning.location, warning.message.gsub("%", "%%"))
    end

    # Only the first is reported: Prism's later ones mostly follow from it.
    def report_error(error, tokens)
      location = error.location
      token = @tokens[[location.start_line, location.start_column]]
      event, message = ERROR_EVENTS[error.type]
      @token = token ? token.text.dup : +""
      if event
        at(event, location, message, token&.value)
      elsif (unclosed = @result.errors.find { it.message.include?("meets end of file") })
        at(:compile_error, unclosed.location, unclosed.message)
      elsif @result.errors.any? { it.message.include?("end-of-input") } || error.type.end_with?("_term")
        @token = +""
        dispatch(:on_parse_error, *end_of(tokens.last), "syntax error, unexpected end-of-input; #{error.message}")
      else
        at(:on_parse_error, location, "syntax error, #{error.message}")
      end
      nil
    end

    def end_of(token) = token ? [token.lineno, token.column + token.text.bytesize] : [@first_line, 0]
  end

  # Walks the tree as the library's translation does, but sends the events to another object.
  class Walker < Prism::Translation::Ripper
    def initialize(run, source)
      super(source)
      @run = run
    end

    private

    ::Ripper::PARSER_EVENT_TABLE.each_key do |name|
      event = :"on_#{name}"
      define_method(event) { |*arguments| @run.dispatch(event, lineno, column, *arguments) }
    end

    ::Ripper::SCANNER_EVENT_TABLE.each_key do |name|
      event = :"on_#{name}"
      define_method(event) { |text| @run.scanned(event, lineno, column, text) }
    end
  end
  private_constant :Run, :Walker
end
