# External iteration: `each` runs in a Fiber, which hands over one yield at a time.
class Enumerator
  def next = __take_values.__packed
  def next_values = __take_values
  def peek = __look_ahead.__copy.__packed
  def peek_values = __look_ahead.__copy

  def feed(value)
    __check_frozen
    raise TypeError, "feed value already set" if @__fed

    @__fed = [value]
    nil
  end

  def rewind
    __check_frozen
    @__receiver.rewind if @__receiver.respond_to?(:rewind)
    __restart
  end

  def __restart
    @__fiber = @__ahead = @__fed = @__finished = @__first_stop = nil
    self
  end

  def __take_values
    values = __look_ahead
    @__ahead = nil
    values
  end

  def __look_ahead
    __check_frozen
    @__ahead ||= __advance
  end

  def __advance
    unless @__finished
      @__fiber = Fiber.new(blocking: true) { __run } unless @__fiber&.alive?
      values = @__fiber.resume
      return values unless @__finished

      @__fiber = nil
    end
    stop = StopIteration.new("iteration reached an end").__with_result(@__finished.__at(0))
    raise stop, cause: @__first_stop if @__first_stop

    raise @__first_stop = stop
  end

  def __run
    result = each do |*values|
      Fiber.yield(values)
      fed = @__fed
      @__fed = nil
      fed&.__at(0)
    end
    @__finished = [result]
  end

  class Chain
    undef next, next_values, peek, peek_values, feed
  end
end

class StopIteration
  def __with_result(result)
    @__result = result
    self
  end
end
