module Process
  def wait(pid = -1, flags = 0) = Process.__set_last_status(Process.__wait(pid, flags))&.pid
  alias waitpid wait

  def wait2(pid = -1, flags = 0)
    status = Process.__set_last_status(Process.__wait(pid, flags))
    [status.pid, status] if status
  end
  alias waitpid2 wait2

  def waitall
    ended = []
    ended << Process.wait2 while true
  rescue Errno::ECHILD
    ended
  end

  def detach(pid)
    pid = Process.__to_long(pid)
    Waiter.start { Status.wait(pid) }.tap { it[:pid] = pid }
  end

  class Waiter
    singleton_class.undef_method :new

    def pid = self[:pid]
  end

  module_function :wait, :waitpid, :wait2, :waitpid2, :waitall, :detach
end
