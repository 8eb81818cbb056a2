# A class variable is shared with subclasses, and must not be overtaken from above.
require_relative "../support/attempt"

class Base
  @@count = 0
end
class Child < Base
  @@own = @@count += 1
  def self.own = @@own
end
p Base.class_variable_get(:@@count), Child.class_variables, Child.own
Base.class_variable_set(:@@own, 5)
attempt { Child.own }
attempt { Base.class_variable_get(:@@absent) }
attempt { Base.class_variable_get(:absent) }
