# Constants are sought in the lexical scopes, then in the innermost one's ancestors.
require_relative "../support/attempt"

TOP = :top
class Base
  BOTH = INHERITED = :base
  HIDDEN = 1
  private_constant :HIDDEN
end
module Outer
  BOTH = :lexical
  class Child < Base
    p [BOTH, INHERITED, TOP, HIDDEN, Module.nesting]
  end
end
class Outer::Child
  p BOTH
end
attempt { Outer::Child::TOP }
attempt { Base::HIDDEN }
attempt { TOP::BOTH }
def Base.const_missing(name) = [self, name]
p Outer::Child::ABSENT
