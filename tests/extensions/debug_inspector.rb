# The debug inspector shows each frame's receiver and class, and reads and writes its variables.
require_relative "../support/extension"
require_extension "tools.c"

class Account
  def inspect = "account"

  def deposit(amount)
    fee = 1
    yield
    amount - fee
  end
end

def waive_fee = inspect_frames.filter_map { it[3] }.find { it.local_variable_defined?(:fee) }.local_variable_set(:fee, 0)

def show_frames
  inspect_frames.each do |location, receiver, owner, binding, code|
    p [location.label, code && location.lineno, receiver, owner, binding&.local_variables, code&.label]
  end
end

Account.new.deposit(10) { show_frames }
p Account.new.deposit(10) { waive_fee }
