# Methods can be described, rebound and followed up the ancestry.
require_relative "../support/attempt"

class Base
  def greet(name, mark = "!", *, loud: false, &) = "#{self.class} #{name}#{mark}"
end
class Child < Base
  def greet(...) = super.upcase
  alias hail greet
end
hail = Child.new.method(:hail)
p hail, hail.super_method.owner, hail.parameters, hail.original_name, hail.owner, hail.source_location
p Base.instance_method(:greet).bind_call(Child.new, "a"), %w[b c].map(&hail)
p hail == hail.receiver.method(:greet), hail.unbind == Child.instance_method(:hail)
attempt { hail.unbind.bind(Base.new) }
attempt { Base.instance_method(:absent) }
attempt { Base.new.method(:absent) }
