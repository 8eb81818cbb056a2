# `inspect` lists instance variables and stops at a cycle.
node = Object.new
node.instance_variable_set(:@name, "a")
node.instance_variable_set(:@next, node)
puts node.inspect.gsub(/0x\h+/, "")
def node.instance_variables_to_inspect = [:@name]
puts node.inspect.gsub(/0x\h+/, "")
