# A String given to `instance_eval` finds constants in the receiver's class, then the caller's, then the receiver's ancestors.
class Parent
  INHERITED = ONLY_INHERITED = :parent
end

class Receiver < Parent
  OWN = :receiver
end

TOP = :top

class Caller
  OWN = INHERITED = TOP = :caller
  @@variable = :caller

  def self.ask(object) = object.instance_eval("[OWN, INHERITED, TOP, @@variable, defined?(ONLY_INHERITED)]")
end

p Caller.ask(Receiver.new), Caller.ask(Object.new)
