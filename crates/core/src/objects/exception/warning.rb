module Kernel
  # In Ruby, because libraries look at its parameters to learn whether it takes a category.
  def warn(*msgs, uplevel: nil, category: nil) = Kernel.__warn(self, msgs, uplevel, category)
  module_function :warn
end
