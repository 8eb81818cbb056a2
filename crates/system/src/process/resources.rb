module Process
  Tms = Struct.new(:utime, :stime, :cutime, :cstime)

  def times = Tms.new(*Process.__usage(false), *Process.__usage(true))

  module_function :times
end
