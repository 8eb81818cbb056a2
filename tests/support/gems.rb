# Builds gems and runs RubyGems' and Bundler's commands, in a folder that is also the home.
require "fileutils"
require "open3"
require "rbconfig"
require "rubygems/package"
require "tmpdir"

def run(*arguments, **options)
  output, status = Open3.capture2e(RbConfig.ruby, *arguments, **options)
  status.success? ? output : "FAILED #{output}"
end

def command(name, *arguments, **options)
  bin = File.expand_path("../../../bin", RbConfig::CONFIG["rubylibdir"])
  run("-x", File.join(bin, name), *arguments, **options)
end

def in_empty_home
  Dir.mktmpdir do |folder|
    ENV.delete_if { |name, _| name.match?(/proxy|^BUNDLE|^GEM_/i) }
    ENV.update("HOME" => folder, "XDG_DATA_HOME" => "#{folder}/data", "GEM_HOME" => "#{folder}/gems")
    Dir.chdir(folder)
    yield folder
  ensure
    Dir.chdir("/")
  end
end

# Writes NAME-VERSION.gem, of the files given as a Hash, in the current folder.
def package(name, version, files, dependencies: {})
  spec = Gem::Specification.new(name, version) do |gem|
    gem.summary = "A test"
    gem.authors = ["Boule"]
    gem.files = files.keys
    gem.extensions = files.keys.grep(/extconf/)
    dependencies.each { |dependency| gem.add_dependency(*dependency) }
  end
  target = File.expand_path(spec.file_name)
  Dir.mktmpdir do |folder|
    Dir.chdir(folder) do
      FileUtils.mkdir_p(files.keys.map { File.dirname(_1) })
      files.each { |path, text| File.write(path, text) }
      Gem::DefaultUserInteraction.use_ui(Gem::SilentUI.new) { Gem::Package.build(spec, true, false, target) }
    end
  end
  spec.file_name
end
