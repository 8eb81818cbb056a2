# Raising an exception does not try `to_str` on it through a `method_missing` that every object has.
$VERBOSE = nil
class Object
  def method_missing(name, *) = raise(ArgumentError.new(name.to_s))
end

begin
  1.absent
rescue ArgumentError => e
  p e.message
end
