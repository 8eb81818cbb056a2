# The main Ractor does all loading, and libraries work in the others.
require_relative "../support/scratch"
Warning[:experimental] = false

in_scratch_folder do |folder|
  File.write("part.rb", "$loaded = [Ractor.main?, Thread.current == Thread.main]\nsleep 0.05\nPart = 1")
  File.write("broken.rb", "raise ArgumentError, 'while loading'")
  autoload :Part, "#{folder}/part"
  p Array.new(3) { Ractor.new { Part } }.map(&:value), $loaded
  p Ractor.new(folder) { |path| [require("#{path}/part"), (require "#{path}/broken" rescue $!)] }.value
end
p Ractor.new { begin; require "absent"; rescue LoadError => e; e.path; end }.value
p Ractor.new { require_relative "../support/attempt" }.value

p Ractor.new { require "ostruct"; require "json"; OpenStruct.new(JSON.parse('{"a":[1]}')).a }.value
p Ractor.new { require "timeout"; Timeout.timeout(0.01) { sleep } rescue $!.class }.value
p Ractor.new { 1.flor rescue $!.detailed_message[/Did you mean.*/] }.value
p Ractor.new { require "etc"; Etc.getpwuid rescue $! }.value

require "prism"
p Ractor.new { [Prism.parse_file(__FILE__).class, Prism.parse_success?("1 +"), Prism::StringQuery.local?("a")] }.value
p Ractor.shareable?(Prism.parse("1 + 2", freeze: true)), (Prism.parse_file("absent.rb") rescue $!.message)
