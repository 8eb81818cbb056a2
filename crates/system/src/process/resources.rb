module Process
  Tms = Struct.new(:utime, :stime, :cutime, :cstime)

  def times = Tms.new(*Process.__usage(false), *Process.__usage(true))

  def warmup
    GC.compact
    true
  end

  module_function :times, :warmup
end
