class Thread
  class << self
    def exit = current.kill
    def pending_interrupt?(error = nil) = current.pending_interrupt?(error)

    def kill(thread)
      Kernel.raise TypeError, "wrong argument type #{thread.class} (expected VM/thread)" unless Thread === thread

      thread.kill
    end
  end

  class Mutex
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
end
