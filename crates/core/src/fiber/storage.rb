class Fiber
  class << self
    def [](key) = __to_symbol(key).then { current.__storage&.[](it) }

    def []=(key, value)
      key = __to_symbol(key)
      storage = current.__storage || (current.__storage = {})
      value.nil? ? storage.delete(key) : storage[key] = value
    end

    def blocking? = current.blocking? && 1

    def blocking
      was_blocking = current.blocking?
      current.__blocking = true
      yield current
    ensure
      current.__blocking = was_blocking
    end
  end

  def initialize(blocking: false, storage: true, &)
    __start_with(&)
    @__non_blocking = true unless blocking
    storage = true == storage ? Fiber.current.__storage&.dup : __checked_storage(storage)
    @__storage = storage if storage
  end

  def blocking? = !@__non_blocking

  def storage
    __check_current
    @__storage&.dup || {}
  end

  def storage=(storage)
    __check_current
    @__storage = __checked_storage(storage)
  end

  def __blocking=(blocking)
    @__non_blocking = !blocking
  end

  def __storage = @__storage

  def __storage=(storage)
    @__storage = storage
  end

  # What `Thread#[]` reads.
  def __locals = @__locals ||= {}

  private

  def __check_current
    return if equal?(Fiber.current)

    Kernel.raise ArgumentError, "Fiber storage can only be accessed from the Fiber it belongs to"
  end

  def __checked_storage(storage)
    return if storage.nil?

    Kernel.raise TypeError, "storage must be a hash" unless Hash === storage
    Kernel.raise FrozenError, "storage must not be frozen" if storage.frozen?
    storage.each_key do |key|
      Kernel.raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key
    end
    storage.compact
  end
end
