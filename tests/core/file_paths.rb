# Paths are taken apart and joined without asking the file system.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

["", "/", "//a", "a", "a/", "/a/b.c.d", "a//b//", ".a", "a.", "a.b/c", "..", ".a.b"].each do |path|
  p [File.dirname(path), File.basename(path), File.basename(path, ".*"), File.extname(path), File.expand_path(path, "/x/y")]
end
p File.join, File.join("a/", "/b", ["c", ""]), File.join("", "a"), File.join("a//", "b"), File.dirname("/a/b/c", 2), File.basename("a.rb", ".rb")
p [%w[* .a], %w[*.rb a/b.rb], %w[[a-c]? bé], %w[[^a] a], %w[\\* *]].map { |pattern, path| File.fnmatch?(pattern, path) }
p File.fnmatch?("**/b", "a/c/b", File::FNM_PATHNAME), File.fnmatch?("*", "a/b", File::FNM_PATHNAME), File.fnmatch?("{a,b}", "b", File::FNM_EXTGLOB)
show { File.basename("a\0") }
show { File.join("a", nil) }
