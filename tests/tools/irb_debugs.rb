# irb shows a method's source, and hands over to the debugger. (modes: default)
require "rbconfig"
require_relative "../support/scratch"

in_scratch_folder do
  File.write("sum.rb", "def add(a, b)\n  sum = a + b\n  sum * 2\nend\nbinding.irb\nputs \"result: \#{add(1, 2)}\"\n")
  File.write("commands", "show_source add\nbreak 3\ncontinue\nsum = 50\ncontinue\n")
  settings = { "HOME" => Dir.pwd, "XDG_DATA_HOME" => nil, "NO_COLOR" => "1", "RUBY_DEBUG_NO_COLOR" => "1" }
  puts IO.popen([settings, RbConfig.ruby, "sum.rb"], in: "commands", &:read).lines.grep(/^(From: sum.rb:|def |=>#|result)/)
end
