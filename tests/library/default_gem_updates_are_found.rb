# An update of a default gem wins wherever gems are kept, also when another library requires it; `-I` wins over both.
require "tmpdir"
require "fileutils"

def install(home, name, version, file, text)
  FileUtils.mkdir_p(["#{home}/specifications", File.dirname("#{home}/gems/#{name}-#{version}/lib/#{file}")])
  File.write("#{home}/gems/#{name}-#{version}/lib/#{file}", text)
  File.write("#{home}/specifications/#{name}-#{version}.gemspec",
             "Gem::Specification.new { _1.name = '#{name}'; _1.version = '#{version}'; _1.files = ['lib/#{file}'] }")
end

Dir.mktmpdir do |home|
  install(home, "tmpdir", "0.10.0", "tmpdir.rb", "puts :newer")
  install(home, "find", "0.0.1", "find.rb", "puts :older")
  install(home, "net-protocol", "9.0.0.pre", "net/protocol.rb", "puts :prerelease")
  Dir.mkdir("#{home}/own")
  File.write("#{home}/own/tmpdir.rb", "puts :own")
  run = ->(variable, *arguments) { p IO.popen([{ variable => home }, RbConfig.ruby, *arguments], &:read) }
  run.call("GEM_PATH", "-e", "require 'find'; require 'tempfile'")
  run.call("GEM_HOME", "-rnet/protocol", "-e", "p require('net/protocol.rb')")
  run.call("GEM_HOME", "-I#{home}/own", "-e", "require 'tmpdir'")
  run.call("GEM_HOME", "--disable-gems", "-e", "require 'tmpdir'")
end
