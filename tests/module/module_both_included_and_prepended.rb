# `super` goes through a module that is twice in one class's ancestors, once at each place.
module Twice
  def path = [:module, *super]
end

class Base
  def path = [:base]
end

class Both < Base
  include Twice
  prepend Twice

  def path = [:class, *super]
end
p Array.new(3) { Both.new.path }.uniq
