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

  class Port
    def initialize = __open(Ractor.current)

    def receive = Ractor.select(self)[1]

    def send(message, move: false)
      raise ClosedError, "The port was already closed" if closed?

      __deliver(Ractor.__pack(message, move))
      self
    end
    alias << send

    def close
      raise Error, "closing port by other ractors is not allowed" unless @__owner.equal?(Ractor.current)

      @__messages.close
      @__owner.__wake
      self
    end

    def closed? = @__messages.closed? || @__owner.__ended?
    def inspect = "#<Ractor::Port to:##{@__owner.__id} id:#{@__id}>"

    def __open(owner)
      @__is_shareable = true
      @__owner = owner
      @__id = owner.__next_port_id
      @__messages = Thread::Queue.new
      freeze
    end

    def __deliver(message)
      @__messages << message unless closed?
      @__owner.__wake
    end

    def __ready?
      raise Error, "only allowed from the creator Ractor of this port" unless @__owner.equal?(Ractor.current)
      raise ClosedError, "The port was already closed" if @__messages.empty? && closed?

      !@__messages.empty?
    end

    def __take = @__messages.pop
  end

  class << self
    def new(*arguments, name: nil, &body)
      raise ArgumentError, "must be called with a block" unless body

      name = -(String.try_convert(name) || "" + name) unless name.nil?
      Ractor.__warn_once
      __allocate.__prepare(name).__start(arguments.map { __pack(it, false) }, body)
    end

    def allocate = raise(TypeError, "allocator undefined for #{self}")

    def current = __running || main
    def main = Ractor.__main
    def main? = __running.nil?
    def count = Ractor.__living.size + 1
    def receive = current.default_port.receive
    alias recv receive

    def [](key) = current[key]

    def []=(key, value)
      current[key] = value
    end

    def store_if_absent(key, &) = current.__store_if_absent(__to_symbol(key), &)

    def select(*sources)
      raise ArgumentError, "specify at least one Ractor::Port or Ractor" if sources.empty?
      raise ArgumentError, "should be Ractor::Port or Ractor" unless sources.all? { Port === it || Ractor === it }

      ready, message = current.__wait_for(sources)
      [ready, Ractor === ready ? ready.value : message]
    end

    def __main = @__main ||= __allocate.__prepare(nil)
    def __living = @__living ||= []
    def __next_id = @__last_id = (@__last_id || 0) + 1

    def __warn_once
      __warn_experimental if main.__id == @__last_id
    end
  end

  def name = @__name
  def default_port = @__default_port

  def send(...)
    @__default_port.send(...)
    self
  end
  alias << send

  def close = @__default_port.close

  def join
    Ractor.current.__wait_for([self])
    raise RemoteError.new("thrown by remote Ractor.", ractor: self), cause: __outcome if @__failed

    self
  end

  def value = join.__outcome

  def monitor(port)
    __ended? ? port.__deliver(@__failed ? :aborted : :exited) : @__monitors << port
    !__ended?
  end

  def unmonitor(port)
    @__monitors.delete(port)
    self
  end

  def [](key) = __storage("get")[__to_symbol(key)]

  def []=(key, value)
    __storage("set")[__to_symbol(key)] = value
  end

  def inspect
    state = @__thread&.stop? ? "blocking" : "running"
    state = "terminated" if __ended?
    "#<Ractor:##{[@__id, @__name, @__place, state].compact.join(" ")}>"
  end
  alias to_s inspect

  def __id = @__id
  def __ended? = @__has_ended
  alias __ready? __ended?
  def __take = nil
  def __next_port_id = @__last_port_id += 1

  def __prepare(name)
    @__id = Ractor.__next_id
    @__name = name
    @__has_ended = false
    @__last_port_id = -1
    @__locals = {}
    @__monitors = []
    @__sleepers = []
    @__storage_lock = Thread::Mutex.new
    @__receive_lock = Thread::Mutex.new
    @__default_port = Port.allocate.__open(self)
    self
  end

  def __start(arguments, body)
    body = __isolate(body)
    @__place = body.source_location&.join(":")
    Ractor.__living << self
    thread = Thread.new do
      __adopt(Thread.current)
      @__outcome = body.call(*arguments)
    rescue Exception => e # rubocop:disable Lint/RescueException
      __fail(e)
    ensure
      __end
    end
    __adopt(thread)
    self
  end

  

  def __fail(error)
    @__failed = true
    @__outcome = error
    return unless Thread.current.report_on_exception && !(SystemExit === error)

    $stderr.write("#{Thread.current.inspect} terminated with exception (report_on_exception is true):\n",
                  error.full_message)
  end

  def __end
    (Thread.list - [Thread.current]).each(&:kill)
    @__has_ended = true
    Ractor.__living.delete(self)
    @__monitors.each { it.__deliver(@__failed ? :aborted : :exited) }
    __wake
  end

  def __outcome
    @__successor ||= Ractor.current
    raise Error, "Only the successor ractor can take a value" unless @__successor.equal?(Ractor.current)

    @__outcome
  end

  # The first of the ports and Ractors to be ready, and the message if it is a port.
  def __wait_for(sources)
    bell = Thread::Queue.new
    wakers = [self, *sources.grep(Ractor)].each { it.__sleepers << bell }
    bell.pop until (taken = @__receive_lock.synchronize { sources.find { it.__ready? }&.then { [it, it.__take] } })
    taken
  ensure
    wakers&.each { it.__sleepers.delete(bell) }
  end

  def __sleepers = @__sleepers
  def __wake = @__sleepers.dup.each { it << true }

  def __storage(action)
    raise "Cannot #{action} ractor local storage for non-current ractor" unless equal?(Ractor.current)

    @__locals
  end

  def __store_if_absent(key)
    @__locals.fetch(key) { @__storage_lock.synchronize { @__locals.fetch(key) { @__locals[key] = yield nil } } }
  end

  private

  def receive = Ractor.receive
  alias recv receive

  def initialize_copy(_) = raise(TypeError, "allocator undefined for Ractor")
end
