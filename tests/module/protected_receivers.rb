# A protected method may be called by instances of the module that made it protected.
def attempt
  p yield
rescue NoMethodError => e
  p e.class
end

class Open; def peek(other) = other.value; def value = 1; end
class Closed < Open; protected :value; end
attempt { Open.new.peek(Closed.new) }
attempt { Closed.new.peek(Closed.new) }

class Parent; def self.peek(other) = other.secret; class << self; protected def secret = 2; end; end
class Child < Parent; end
attempt { [Parent.peek(Child), Child.peek(Parent)] }
attempt { Class.new { def self.peek = Parent.secret }.peek }

lone = Object.new
class << lone; protected def secret = 3; end
p defined?(lone.secret), lone.instance_eval { defined?(lone.secret) }

using(Module.new { refine(Open) { protected def refined = 4; def use(other) = other.refined } })
attempt { Open.new.use(Open.new) }
attempt { Open.new.refined }
