# A gem from a Git repository is built, even with the name and version of a linked one. (modes: interpreted)
require_relative "../support/native_gems"
require "json"

in_empty_home do |folder|
  gemspec = "Gem::Specification.new('json', '#{JSON::VERSION}') " \
            "{ _1.summary = 'A fork'; _1.authors = ['Boule']; _1.extensions = ['ext/extconf.rb'] }"
  files = { **extension("json/ext/parser", "fork"), "lib/json.rb" => "require 'json/ext/parser'", "json.gemspec" => gemspec }
  FileUtils.mkdir_p(%w[fork/ext fork/lib])
  files.each { |path, text| File.write("fork/#{path}", text) }
  system("git init -q -b main && git add . && git -c user.name=Boule -c user.email=boule@localhost commit -qm Fork",
         chdir: "fork", exception: true)
  File.write("Gemfile", "gem 'json', git: '#{folder}/fork'\n")
  puts bundle_install, bundled("p BUILT")
end
