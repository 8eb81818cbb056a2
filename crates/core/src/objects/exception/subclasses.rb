class Exception
  def __unavailable(detail) = raise(ArgumentError, "no #{detail} is available")
end

class NameError
  def initialize(message = nil, name = nil, receiver: (absent = true))
    super(message)
    @__name = name
    @__receiver = receiver unless absent
  end

  def name = @__name
  def receiver = defined?(@__receiver) ? @__receiver : __unavailable("receiver")
end

class NoMethodError
  def initialize(message = nil, name = nil, args = nil, private_call = false, **options)
    super(message, name, **options)
    @__args = args
    @__private_call = private_call
  end

  def args = @__args
  def private_call? = !!@__private_call
end

class FrozenError
  def initialize(message = nil, receiver: (absent = true))
    super(message)
    @__receiver = receiver unless absent
  end

  def receiver = defined?(@__receiver) ? @__receiver : __unavailable("receiver")
end

class KeyError
  def initialize(message = nil, receiver: (no_receiver = true), key: (no_key = true))
    super(message)
    @__receiver = receiver unless no_receiver
    @__key = key unless no_key
  end

  def receiver = defined?(@__receiver) ? @__receiver : __unavailable("receiver")
  def key = defined?(@__key) ? @__key : __unavailable("key")
end

class NoMatchingPatternKeyError
  def initialize(message = nil, key: (no_key = true), matchee: (no_matchee = true))
    super(message)
    @__key = key unless no_key
    @__matchee = matchee unless no_matchee
  end

  def key = defined?(@__key) ? @__key : __unavailable("key")
  def matchee = defined?(@__matchee) ? @__matchee : __unavailable("matchee")
end

class StopIteration
  def result = @__result
end

class LocalJumpError
  def reason = @__reason
  def exit_value = @__exit_value
end

class UncaughtThrowError
  def initialize(tag, value, *)
    super(*)
    @__tag = tag
    @__value = value
  end

  def tag = @__tag
  def value = @__value
end

class LoadError
  def path = @__path
end

class SyntaxError
  def initialize(message = "compile error") = super
  def path = @__path
end

class SystemExit
  def initialize(*arguments)
    @__status = case arguments.first
                when true, false then arguments.shift ? 0 : 1
                when Integer then arguments.shift
                else 0
                end
    super
  end

  def status = @__status
  def success? = !@__status || @__status == 0
end
