# Dir streams, links, file times and Kernel#test agree with the file system.
require_relative "../support/attempt"
require_relative "../support/scratch"

in_scratch_folder do
  %w[a a/b].each { Dir.mkdir(it) }
  File.write("a/b/file", "x")
  File.symlink("a/b", "link")
  File.symlink("absent", "dangling")
  File.symlink("loop", "loop")
  root = Dir.pwd
  p [File.realpath("link/file"), File.realdirpath("dangling"), File.realpath("link/..")].map { it.delete_prefix(root) }
  %w[dangling loop].each { |name| attempt { File.realpath(name) rescue $!.class } }
  Dir.open("a") do |directory|
    place = directory.tell
    first = directory.read
    p directory.seek(place).read == first, directory.children, directory.chdir { Dir.glob("**/*") }, Dir.glob("*", base: directory)
  end
  attempt { Dir.new("a").tap(&:close).read }
  File.lutime(Time.at(5), Time.at(7, 250, :millisecond), "link")
  p File.lstat("link").mtime.to_r, test("f", "link/file"), test("s", "link/file"), test("-", "link", "a/b"), File.ftype("link")
  attempt { File::Stat.allocate.size }
  attempt { File.open("absent") }
end
