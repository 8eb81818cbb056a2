# Contents are embedded up to each type's limit, and spill one past it. (modes: interpreted, eager, stress)
require_relative "../support/slot"

def instance(fields)
  kind = Class.new
  kind.class_eval("def initialize; #{Array.new(fields) { "@field#{it} = 0" }.join("; ")}; end")
  kind.new
  kind.new
end

def table(size) = eval("{ #{Array.new(size) { "key#{it}: 0" }.join(", ")} }")

[1008, 1009].each { puts "String of #{it}: #{Slot.of("x" * it)}" }
[126, 127].each { puts "Array of #{it}: #{Slot.of([0] * it)}" }
[8, 9].each { puts "Hash of #{it}: #{Slot.of(table(it))}" }
[127, 128].each { puts "instance of #{it}: #{Slot.of(instance(it))}" }
