# A change of visibility owns the method that it exposes, but not the one behind that.
module Back
  private def greet = :back
end

module Front
  private def greet = :front
end

class Host
  include Back
  include Front
  public :greet
  alias hail greet
end

p Host.new.method(:greet).owner, Host.new.method(:greet).super_method.owner, Host.new.method(:hail).super_method.owner
