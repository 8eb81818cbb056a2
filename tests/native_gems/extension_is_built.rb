# RubyGems and Bundler build an extension, in a folder that no other Ruby reads. (modes: interpreted)
require_relative "../support/native_gems"

in_empty_home do
  file = package("speedy", "1.2.3", { **extension("speedy/core", "speedy"), "lib/speedy.rb" => "require 'speedy/core'" })
  puts gem_install("--local", file), run("-rspeedy", "-e", "p BUILT"), shared_objects("gems")

  File.write("Gemfile", "source '#{serve([file])}'\ngem 'speedy'\n")
  ENV["BUNDLE_PATH"] = "vendor"
  puts bundle_install("--standalone"), bundled("p BUILT"), shared_objects("vendor")
  puts run("--disable-gems", "-r./vendor/bundler/setup", "-rspeedy", "-e", "p BUILT")
end
