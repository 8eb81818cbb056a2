# A module that a major marking has traced already keeps a name that it is then given.
module Outer; end
modules = Array.new(600) { Module.new }
GC.start
modules.each_with_index do |mod, index|
  GC.start(immediate_mark: false, immediate_sweep: false) if index % 100 == 0
  index.even? ? Outer.const_set("Part#{index}", mod) : mod.set_temporary_name("temporary #{index}")
  Array.new(50) { "#{index} #{it}".to_sym }
end
p(modules.each_with_index.all? { |mod, index| mod.name == (index.even? ? "Outer::Part#{index}" : "temporary #{index}") })
