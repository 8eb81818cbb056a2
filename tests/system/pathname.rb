# Pathname cleans, joins and relates paths without looking at files, and is a face for File and Dir.
require_relative "../support/attempt"
require_relative "../support/scratch"

paths = ["", ".", "..", "/", "//", "a", "a/", "a/.", "a/./", "a//b", "./a/b/", "../a", "a/..", "a/../..", "/..", "/a/../../b", "/a/b/."]
paths.each do |text|
  path = Pathname(text)
  p [text, path.cleanpath, path.cleanpath(true), path.parent, path.ascend.to_a, path.each_filename.to_a, path.root?].flatten.map(&:to_s)
  p(paths.map { (path + it).to_s })
  p(paths.map { (path.relative_path_from(it) rescue "!").to_s })
end
p Pathname("a").join("b", "/c", "d"), Pathname("a.tar.gz").sub_ext(".xz"), Pathname("ab").sub(/(a)/) { $1.upcase }
p %w[a/b a-b a].map { Pathname(it) }.sort
attempt { Pathname("a\0") }
attempt { Pathname(nil) rescue $!.class }

in_scratch_folder do
  folder = Pathname("x/y").mkpath
  (folder / "file").write("text")
  p folder.children, folder.glob("*"), folder.empty?, folder.join("file").read, folder.join("file").unlink, folder.empty?
end
