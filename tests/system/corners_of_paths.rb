# Slashes at the root, empty alternatives, and what Pathname.new takes and gives.
require_relative "../support/attempt"
require_relative "../support/scratch"

p File.expand_path("a", "//"), File.expand_path(".", "/a/")
in_scratch_folder do
  Dir.mkdir("a")
  File.write("a/b", "")
  p Dir.glob("a/{,b}"), Dir.glob("a/b\\")
end
attempt { File.fnmatch("a\0", "a") }
p Class.new(Pathname) { def initialize(path) = p(super) }.new("given").to_s
attempt { Pathname.new(1) }
p %w[a/ a/. a/./ / ./ a//b//].map { Pathname(it).cleanpath(true).to_s }
