# Builds gems and runs RubyGems' and Bundler's commands, in a folder that is also the home.
require "fileutils"
require "open3"
require "rbconfig"
require "rubygems/package"
require "socket"
require "tmpdir"
require "zlib"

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
def package(name, version, files, dependencies: {}, platform: "ruby")
  spec = Gem::Specification.new(name, version) do |gem|
    gem.summary = "A test"
    gem.authors = ["Boule"]
    gem.platform = platform
    gem.files = files.keys
    gem.extensions = files.keys.grep(/extconf/)
    dependencies.each { |dependency| gem.add_dependency(*dependency) }
  end
  target = File.expand_path(spec.file_name)
  Dir.mktmpdir do |folder|
    Dir.chdir(folder) do
      FileUtils.mkdir_p(files.keys.map { File.dirname(_1) })
      files.each { |path, text| File.binwrite(path, text) }
      Gem::DefaultUserInteraction.use_ui(Gem::SilentUI.new) { Gem::Package.build(spec, true, false, target) }
    end
  end
  spec.file_name
end

# Answers with the full index, which is what a folder of static files can offer.
def serve(gems)
  specs = gems.map { Gem::Package.new(_1).spec }
  files = { "/specs.4.8.gz" => Zlib.gzip(Marshal.dump(specs.map { [_1.name, _1.version, _1.platform.to_s] })),
            "/prerelease_specs.4.8.gz" => Zlib.gzip(Marshal.dump([])) }
  specs.zip(gems) do |spec, file|
    files["/quick/Marshal.4.8/#{spec.full_name}.gemspec.rz"] = Zlib.deflate(Marshal.dump(spec))
    files["/gems/#{spec.file_name}"] = File.binread(file)
  end
  server = TCPServer.new("127.0.0.1", 0)
  Thread.new do
    loop do
      client = server.accept
      body = files[client.gets("\r\n\r\n").split[1]]
      client.write("HTTP/1.1 #{body ? "200 OK" : "404 Not Found"}\r\nContent-Length: #{body&.bytesize.to_i}\r\nConnection: close\r\n\r\n", body)
      client.close
    end
  end
  "http://127.0.0.1:#{server.addr[1]}"
end
