# A singleton class inherits class methods from the singleton classes above it.
class Base
  def self.kind = :base
  class << self
    def self.level = 2
  end
end
class Child < Base; end
p Child.singleton_class.level, Child.new.singleton_class.kind, Child.singleton_class.is_a?(Class.singleton_class)
