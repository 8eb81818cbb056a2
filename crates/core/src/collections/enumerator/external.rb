# External iteration: `each` runs in a Fiber, which hands over one yield at a time.
class Enumerator
  def __opaque = true

  def next
    element = __look_ahead
    @__ahead = @__ahead_count = nil
    element
  end

  def next_values
    values = __listed_values(__look_ahead)
    @__ahead = @__ahead_count = nil
    values
  end

  def peek
    element = __look_ahead
    @__ahead_count > 1 ? element.__copy : element
  end

  def peek_values = __listed_values(__look_ahead).__copy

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
    @__fiber = @__ahead = @__ahead_count = @__fed = @__finished = @__first_stop = nil
    self
  end

  def __listed_values(element) = @__ahead_count > 1 ? element : @__ahead_count == 1 ? [element] : []

  # The next yield's value, or an Array if it has several. `@__ahead_count` then says how many.
  def __look_ahead
    return __advance unless @__ahead_count

    __check_frozen
    @__ahead
  end

  def __resume
    element = (@__fiber ||= Fiber.new(blocking: true) { __run }).resume
    has_yielded = !@__finished
    element
  ensure
    @__fiber = nil unless has_yielded || @__fiber&.alive?
  end

  def __advance
    # This also refuses an Enumerator that is frozen.
    @__yielded_count = 1
    unless @__finished
      element = __resume
      unless @__finished
        @__ahead_count = @__yielded_count
        return @__ahead = element
      end
    end
    stop = StopIteration.new("iteration reached an end").__with_result(@__finished.__at(0))
    raise stop, cause: @__first_stop if @__first_stop

    raise @__first_stop = stop
  end

  def __run
    result = each do |*element, __count|
      @__yielded_count = __count
      Fiber.yield(element)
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
