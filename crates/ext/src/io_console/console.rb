class IO
  class ConsoleMode
    VERSION = "0.8.2".freeze

    singleton_class.undef_method :new

    def raw(...) = dup.raw!(...)
  end

  def self.console(method = nil, *arguments, **options)
    raise TypeError, "wrong argument type #{method.class} (expected Symbol)" unless method.nil? || Symbol === method

    IO.__console(method, arguments, options)
  end

  def self.__console(method, arguments, options)
    return @__console&.close if method == :close && arguments.empty?

    begin
      @__console = File.open("/dev/tty", "r+").tap { it.sync = true } if !@__console || @__console.closed?
    rescue SystemCallError
      return
    end
    method ? @__console.__send__(method, *arguments, **options) : @__console
  end

  def raw(**options, &) = __in_mode(__raw_mode(options), &)
  def cooked(&) = __in_mode(console_mode.__cook, &)
  def noecho(&) = __in_mode(console_mode.__echo(false), &)
  def raw!(**options) = tap { self.console_mode = __raw_mode(options) }
  def cooked! = tap { self.console_mode = console_mode.__cook }
  def echo? = console_mode.__echo?

  def echo=(echoes)
    self.console_mode = console_mode.__echo(echoes)
  end

  def getch(**options) = raw(**options) { getc }

  def getpass(prompt = nil)
    output = equal?($stdin) ? $stderr : self
    output.write(String.__convert(prompt)) if prompt
    output.flush
    begin
      noecho { gets("\n") }&.chomp("\n")
    ensure
      output.write("\n")
    end
  end

  def winsize=(size)
    size = Array(size)
    unless [2, 4].include?(size.size)
      raise ArgumentError, "wrong number of arguments (given #{size.size}, expected 2 or 4)"
    end

    __resize(*Array.new(4) { size[it] || 0 })
  end

  def beep = self << "\a"
  def goto(row, column) = self << "\e[#{__to_long(row) + 1};#{__to_long(column) + 1}H"
  def goto_column(column) = self << "\e[#{__to_long(column) + 1}G"
  def cursor_up(count) = __move(count, "A", "B")
  def cursor_down(count) = __move(count, "B", "A")
  def cursor_right(count) = __move(count, "C", "D")
  def cursor_left(count) = __move(count, "D", "C")
  def scroll_forward(count) = __move(count, "S", "T")
  def scroll_backward(count) = __move(count, "T", "S")
  def erase_line(mode) = __erase(mode, 2, "line", "K")
  def erase_screen(mode) = __erase(mode, 3, "screen", "J")
  def clear_screen = erase_screen(2).goto(0, 0)
  def pressed?(_key) = raise(NotImplementedError, "pressed?() function is unimplemented on this machine")

  def check_winsize_changed
    raise(NotImplementedError, "check_winsize_changed() function is unimplemented on this machine")
  end

  def cursor
    answer = raw { (self << "\e[6n").flush.gets("R") }
    answer&.b&.match(/\e\[(\d+);(\d+)R\z/)&.captures&.map { it.to_i - 1 }
  end

  def cursor=(position)
    raise ArgumentError, "expected 2D coordinate" unless __to_array(position).size == 2

    goto(*position)
  end

  # Bad options are refused before the stream is asked whether it is a terminal.
  def __raw_mode(options)
    ConsoleMode.allocate.raw!(**options) unless options.empty?
    console_mode.raw!(**options)
  end

  def __in_mode(mode)
    previous = console_mode
    begin
      self.console_mode = mode
      yield self
    ensure
      self.console_mode = previous unless closed?
    end
  end

  def __move(count, forward, backward)
    count = __to_long(count)
    count == 0 ? self : self << "\e[#{count.abs}#{count > 0 ? forward : backward}"
  end

  def __erase(mode, highest, what, letter)
    unless mode.nil? || (Integer === mode && mode.between?(0, highest))
      raise ArgumentError, "wrong #{what} mode: #{mode}"
    end

    self << "\e[#{mode || 0}#{letter}"
  end
end

# So that one can stand in for a terminal.
class StringIO
  def getch(*, **) = getc

  def getpass(prompt = nil)
    print(prompt) if prompt
    flush
    gets("\n")&.chomp("\n").tap { puts }
  end
end
