# An alias keeps the old body; `undef` hides what `remove_method` uncovers.
require_relative "../support/attempt"

class Base
  def name = :base
end
class Child < Base
  def name = [__method__, __callee__, super]
  alias label name
end
p Child.new.label
Child.remove_method(:name)
p Child.new.name, Child.new.label
class Child
  undef name
end
attempt { Child.new.name }
