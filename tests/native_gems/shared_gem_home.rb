# Another Ruby's build in the same gem home does not count, is not loaded, and is left in place. (modes: interpreted)
require_relative "../support/native_gems"

in_empty_home do
  file = package("speedy", "1.2.3", { **extension("speedy/core", "speedy"), "lib/speedy.rb" => "require 'speedy/core'" })
  theirs = "gems/extensions/#{LOCAL_PLATFORM}/4.0.0/speedy-1.2.3"
  copies = ["#{theirs}/speedy/core.so", "gems/gems/speedy-1.2.3/lib/speedy/core.so"]
  foreign = shared_object("Init_core")
  Gem::Package.new(file).extract_files("gems/gems/speedy-1.2.3")
  FileUtils.mkdir_p(["gems/specifications", *copies.map { File.dirname(_1) }])
  spec = Gem::Package.new(file).spec.tap { _1.installed_by_version = Gem::VERSION }
  File.write("gems/specifications/speedy-1.2.3.gemspec", spec.to_ruby)
  FileUtils.touch("#{theirs}/gem.build_complete")
  copies.each { File.binwrite(_1, foreign) }

  puts run("-rspeedy", "-e", "")[/Ignoring.*built/]
  File.write("Gemfile", "source '#{serve([file])}'\ngem 'speedy'\n")
  puts bundle_install, bundled("p BUILT"), run("-rspeedy", "-e", "p BUILT")
  p(copies.map { File.binread(_1) == foreign })
end
