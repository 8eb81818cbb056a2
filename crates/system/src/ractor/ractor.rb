class Ractor
  class Error < RuntimeError; end
  class IsolationError < Error; end
  class MovedError < Error; end
  class UnsafeError < Error; end
  class ClosedError < StopIteration; end

  class RemoteError < Error
    def initialize(message = nil, ractor: nil)
      super(message)
      @__ractor = ractor
    end

    def ractor = @__ractor
  end

  class MovedObject < BasicObject
    def method_missing(*) = ::Kernel.raise(::Ractor::MovedError, "can not send any methods to a moved object")

    alias ! method_missing
    alias == method_missing
    alias != method_missing
    alias __id__ method_missing
    alias equal? method_missing
    alias __send__ method_missing
    alias instance_eval method_missing
    alias instance_exec method_missing
  end

  class << self
    def new(*arguments, name: nil, &body)
      raise ArgumentError, "must be called with a block" unless body

      __start(name, arguments, body)
    end

    def [](key) = Ractor.__table(false)[__to_symbol(key)]

    def []=(key, value)
      Ractor.__table(false)[__to_symbol(key)] = value
    end

    def store_if_absent(key)
      key = __to_symbol(key)
      locals = Ractor.__table(false)
      locals.fetch(key) do
        lock = Thread.__atomically { Ractor.__table(true)[:storage_lock] ||= Thread::Mutex.new }
        lock.synchronize { locals.fetch(key) { locals[key] = yield nil } }
      end
    end

    def select(*sources)
      raise ArgumentError, "specify at least one Ractor::Port or Ractor" if sources.empty?
      raise ArgumentError, "should be Ractor::Port or Ractor" unless sources.all? { Port === it || Ractor === it }

      ready, message = Ractor.__first_ready(sources)
      [ready, Ractor === ready ? ready.value : message]
    end

    def _require(feature) = Ractor.__in_main(nil, :require, feature)

    # What replaces `require`, as RubyGems does, keeps its state in the main Ractor.
    def __expect_others
      Kernel.prepend(Module.new do
        set_temporary_name "<RactorRequire>"

        private def require(feature) = Ractor.main? ? super : Ractor._require(feature)
      end)
    end
  end

  def close = default_port.close

  def join
    Ractor.__first_ready([self])
    raise RemoteError.new("thrown by remote Ractor.", ractor: self), cause: __outcome if __failed?

    self
  end

  def value = join.__outcome

  def [](key) = __locals("get")[__to_symbol(key)]

  def []=(key, value)
    __locals("set")[__to_symbol(key)] = value
  end

  def __locals(action)
    raise "Cannot #{action} ractor local storage for non-current ractor" unless equal?(Ractor.current)

    Ractor.__table(false)
  end
end
