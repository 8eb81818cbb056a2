class Thread
  class << self
    def report_on_exception = !Thread.__settings[:quiet]
    def abort_on_exception = !!Thread.__settings[:abort]
    def ignore_deadlock = !!Thread.__settings[:ignore_deadlock]

    def report_on_exception=(reports)
      Thread.__settings[:quiet] = !reports
    end

    def abort_on_exception=(aborts)
      Thread.__settings[:abort] = aborts
    end

    def ignore_deadlock=(ignores)
      Thread.__settings[:ignore_deadlock] = ignores
    end

    def exit = current.kill
    def kill(thread) = thread.kill
    def pending_interrupt?(error = nil) = current.pending_interrupt?(error)

    def each_caller_location(...)
      caller_locations(...).drop(1).each { yield it }
      nil
    end

    def __settings = @__settings ||= {}
  end

  def report_on_exception = !@__quiet
  def abort_on_exception = !!@__aborts
  def priority = @__priority || 0
  def name = @__name

  def report_on_exception=(reports)
    @__quiet = !reports
  end

  def abort_on_exception=(aborts)
    @__aborts = aborts
  end

  def priority=(priority)
    @__priority = __to_long(priority).clamp(-3, 3)
  end

  def name=(name)
    name = -"".+(name) unless name.nil?
    Kernel.raise ArgumentError, "string contains null byte" if name&.include?("\0")
    @__name = name
  end

  def [](key) = __fiber.__locals[__to_symbol(key)]
  def key?(key) = __fiber.__locals.key?(__to_symbol(key))
  def keys = __fiber.__locals.keys

  def []=(key, value)
    __store(__fiber.__locals, key, value)
  end

  def fetch(key, default = (no_default = true))
    __warn_caller("block supersedes default value argument") if block_given? && !no_default
    return self[key] if key?(key)
    return yield key if block_given?
    return default unless no_default

    Kernel.raise KeyError.new("key not found: #{key.inspect}", receiver: self, key:)
  end

  def thread_variable_get(key) = (@__variables || {})[__to_symbol(key)]
  def thread_variable_set(key, value) = __store(@__variables ||= {}, key, value)
  def thread_variable?(key) = !thread_variable_get(key).nil?
  def thread_variables = @__variables&.keys || []

  private

  def __store(table, key, value)
    Kernel.raise FrozenError.new("can't modify frozen thread locals", receiver: self) if frozen?
    value.nil? ? table.delete(__to_symbol(key)) : table[__to_symbol(key)] = value
    value
  end

  def __inherit_settings
    @__quiet = !Thread.report_on_exception
    @__priority = Thread.current.priority
  end

  def __aborts_program? = @__aborts || Thread.abort_on_exception || $DEBUG
end

class Thread::Mutex
  def synchronize
    raise ThreadError, "must be called with a block" unless block_given?

    __lock
    begin
      yield
    ensure
      __unlock
    end
  end
end
