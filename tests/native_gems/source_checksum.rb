# The source of a precompiled gem must have the checksum that the lockfile gives it. (modes: interpreted)
require_relative "../support/native_gems"
require "digest"

in_empty_home do
  compiled = package("speedy", "1.2.3", { "lib/speedy.so" => shared_object("Init_speedy") }, platform: LOCAL_PLATFORM)
  files = [compiled, package("speedy", "1.2.3", extension("speedy", "source"))]
  File.write("Gemfile", "source '#{serve(files)}'\ngem 'speedy'\n")
  command("bundle", "lock", "--add-platform", "ruby")
  checksum = Digest::SHA256.file(files.last).hexdigest
  lockfile = File.read("Gemfile.lock")
  lock = ->(digest) { File.write("Gemfile.lock", lockfile.sub(/^  speedy \(1.2.3\).*/, "  speedy (1.2.3) sha256=#{digest}")) }

  lock.call("0" * 64)
  puts bundle_install.to_s.gsub(/\s+/, " ")[/does not have the lockfile's checksum/]
  lock.call(checksum)
  puts outcome(command("bundle", "cache")), bundled("p BUILT"), Dir["vendor/cache/boule/*"]
end
