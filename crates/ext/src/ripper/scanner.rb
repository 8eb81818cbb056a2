class Ripper
  # Makes Ripper's tokens of Prism's. They come in the order in which they are read: a heredoc's body follows its
  # opening at once.
  class Scanner
    EVENTS = Prism.const_get(:LexCompat).const_get(:RIPPER)
    # `dedent` is the indentation to remove from the heredoc that the token ends. `value` is what its handler gave.
    Token = Struct.new(:event, :lineno, :column, :text, :state, :dedent, :value)
    Heredoc = Struct.new(:squiggly, :depth, :indent)

    def initialize(result)
      @source = result.source
      @lexed = result.value.last
      @tokens = []
      @heredocs = []
      @state = EXPR_BEG
    end

    def tokens
      gaps = gap_starts
      @lexed.each do |token, state|
        start = token.location.start_offset
        add_space(gaps[start], start) if gaps.key?(start)
        gaps.delete(start)
        add_token(EVENTS.fetch(token.type), start, token.value, state) unless token.type == :EOF || token.value.empty?
      end
      @tokens
    end

    private

    # For each token that does not touch the one before it, where that one ends.
    def gap_starts
      reached = 0
      @lexed.map { it.first.location }.sort_by(&:start_offset).each_with_object({}) do |location, gaps|
        gaps[location.start_offset] = reached if location.start_offset > reached
        reached = [reached, location.end_offset].max
      end
    end

    def add_space(start, finish)
      @source.slice(start, finish - start).b.scan(/\\\r?\n|[ \t\f\r\v]+|\n/n) do |space|
        event = space == "\n" ? :on_ignored_nl : :on_sp
        add(event, start + $~.begin(0), space.force_encoding(@source.encoding), @state)
      end
    end

    def add_token(event, start, text, state)
      heredoc = @heredocs.last
      case event
      when :on___end__ then text = text.each_line.first
      when :on_words_sep then return add_lines(event, start, text, state)
      when :on_regexp_end, :on_embexpr_end, :on_heredoc_end then shown_state = @state
      when :on_heredoc_beg then @heredocs << Heredoc.new(text.start_with?("<<~"), 0, nil)
      when :on_tstring_content then return add_heredoc_text(heredoc, start, text, state) if heredoc&.depth&.zero?
      end
      add(event, start, text, shown_state || state)
      @state = state
      follow_heredoc(heredoc, event) if heredoc
    end

    def follow_heredoc(heredoc, event)
      case event
      when :on_embexpr_beg, :on_embvar
        heredoc.indent = 0 if heredoc.depth.zero? && @tokens.last.column.zero?
        heredoc.depth += 1 if event == :on_embexpr_beg
      when :on_embexpr_end then heredoc.depth -= 1
      when :on_heredoc_end
        @heredocs.pop
        @tokens.last.dedent = heredoc.indent if heredoc.squiggly && heredoc.indent&.positive?
      end
    end

    # While there is indentation to remove, each line is a token. Otherwise the text up to an interpolation is one.
    def add_heredoc_text(heredoc, start, text, state)
      @state = state
      text.each_line do |line|
        previous = @tokens.last
        if previous.event == :on_tstring_content && (!heredoc.squiggly || heredoc.indent == 0)
          previous.text += line
        else
          add(:on_tstring_content, start, line, state)
          measure_indent(heredoc, line) if @tokens.last.column.zero?
        end
        start += line.bytesize
      end
    end

    def measure_indent(heredoc, line)
      return if line.b.match?(/\A[ \t]*\r?\n\z/n)

      width = line.b[/\A[ \t]*/n].each_byte.inject(0) { |column, byte| column + (byte == 9 ? 8 - column % 8 : 1) }
      heredoc.indent = [heredoc.indent || width, width].min
    end

    def add_lines(event, start, text, state)
      text.each_line do |line|
        add(event, start, line, state)
        start += line.bytesize
      end
    end

    def add(event, start, text, state)
      @tokens << Token.new(event, @source.line(start), @source.column(start), text, state)
    end
  end
  private_constant :Scanner
end
