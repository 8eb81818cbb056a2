require "rbconfig"

# Builds the extension whose source is tests/extensions/SOURCE through mkmf, and returns its path.
# Each Ruby has a folder of builds under target/, which tests and modes share until that Ruby or the source changes.
def built_extension(source)
  root, ruby, name = File.expand_path("../..", __dir__), RbConfig.ruby, File.basename(source, ".*")
  extconf = "#{root}/tests/extensions/extconf.rb"
  folder = File.expand_path("#{ENV.fetch("CARGO_TARGET_DIR", "target")}/test_extensions/#{ruby.tr("/", "_")}/#{name}", root)
  library = "#{folder}/#{name}.so"
  system("mkdir", "-p", folder, exception: true) unless File.directory?(folder)
  File.open(folder) do |lock|
    lock.flock(File::LOCK_EX)
    changed = [ruby, extconf, "#{root}/tests/extensions/#{source}"].map { File.ctime(it) }.max
    next if File.exist?(library) && File.mtime(library) > changed

    system(ruby, extconf, source, chdir: folder, out: :err, exception: true)
    system("make", "--silent", "--always-make", chdir: folder, out: :err, exception: true)
  end
  library
end

def require_extension(source) = require(built_extension(source))
