# A gem is built, installed and run; Bundler installs from vendor/cache and from a gem server on loopback.
require_relative "../support/gems"

def build(name, version, dependency: nil)
  FileUtils.mkdir_p(%W[#{name}/lib #{name}/exe])
  File.write("#{name}/lib/#{name}.rb", "#{"require '#{dependency}'" if dependency}\n#{name.upcase} = '#{version}'\n")
  File.write("#{name}/exe/#{name}", "#!/usr/bin/env ruby\nrequire '#{name}'\nputs '#{name} ' + #{name.upcase}\n")
  File.write("#{name}/#{name}.gemspec", <<~SPEC)
    Gem::Specification.new("#{name}", "#{version}") do |spec|
      spec.summary = "A test"
      spec.authors = ["Boule"]
      spec.files = Dir["lib/*"]
      spec.bindir = "exe"
      spec.executables = ["#{name}"]
      #{"spec.add_dependency '#{dependency}'" if dependency}
    end
  SPEC
  puts command("gem", "build", "#{name}.gemspec", "-o", "../#{name}-#{version}.gem", chdir: name)[/Successfully built.*|FAILED.*/m].lines.first
  File.expand_path("#{name}-#{version}.gem")
end

in_empty_home do |folder|
  gems = [build("base", "1.0.0"), build("top", "2.1.0", dependency: "base")]

  puts command("gem", "install", "--local", "--no-document", "--no-user-install", "--install-dir", "gems", gems[1]).lines.grep(/installed|FAILED/).sort
  puts run("gems/bin/top"), run("-e", "require 'top'; p [TOP, BASE, Gem.loaded_specs.keys & %w[base top]]")

  source = serve(gems)
  ENV["GEM_HOME"] = "#{folder}/bundled"
  FileUtils.mkdir_p("app")
  Dir.chdir("app")
  File.write("Gemfile", "source '#{source}'\ngem 'top'\n")
  puts command("bundle", "install").lines.grep(/^Installing|complete|FAILED/).sort
  puts command("bundle", "exec", "top"), command("bundle", "cache").lines.grep(/\.gem$|FAILED/).sort

  FileUtils.rm_rf(ENV.fetch("GEM_HOME"))
  puts command("bundle", "install", "--local").lines.grep(/^Installing|complete|FAILED/).sort
  puts run("-e", "require 'bundler/setup'; Bundler.require; p TOP")
end
