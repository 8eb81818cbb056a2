# `class_eval` defines instance methods and `instance_eval` singleton ones.
require_relative "../support/attempt"

class Target
  SIZE = 1
end
Target.class_eval { def from_block = :instance }
Target.class_eval("def from_string = SIZE")
Target.instance_eval { def build = new }
target = Target.build
target.instance_exec(5) { |n| @n = n }
p target.from_block, target.from_string, target.instance_eval("@n"), Target.singleton_methods
attempt { Target.class_eval { SIZE } }
