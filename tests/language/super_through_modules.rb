# `super` follows the ancestors, also those added after the first call.
require_relative "../support/attempt"

module Early
  def chain = [:early, *super]
end
module Late
  def chain = [:late, *super]
end
class Base
  def chain = [:base]
end
class Child < Base
  def chain = [:child, *super]
end
child = Child.new
p child.chain
Child.include(Late)
p child.chain
Child.prepend(Early)
p child.chain, Child.ancestors.first(4)
Base.prepend(Early)
p child.chain
Base.remove_method(:chain)
attempt { child.chain }
