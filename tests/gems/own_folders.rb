# Gems in the folders that are named for the implementation are found, and more are put there. (modes: interpreted)
require_relative "../support/gems"

SCOPE = "#{defined?(Boule) ? "boule" : "ruby"}/4.0.0".freeze

def install(gem, *flags) = command("gem", "install", "--local", "--no-document", *flags, gem)[/Successfully.*|FAILED.*/]
def gem_named(name) = package(name, "1.0.0", { "lib/#{name}.rb" => "puts __FILE__" })

in_empty_home do |folder|
  show = ->(output) { puts output.gsub(File.realpath(folder), "").gsub(SCOPE, "SCOPE") }
  puts install(gem_named("earlier"), "--no-user-install", "--install-dir", "data/gem/#{SCOPE}")
  puts install(gem_named("later"), "--user-install")
  show[run("-rearlier", "-rlater", "-e", "")]

  File.write("Gemfile", "gem 'bundled', platforms: :mri\n")
  puts install(gem_named("bundled"), "--no-user-install", "--install-dir", "vendor/bundle/#{SCOPE}")
  ENV["BUNDLE_PATH"] = "vendor/bundle"
  show[run("-e", "require 'bundler/setup'; Bundler.require")]
  show[command("bundle", "exec", RbConfig.ruby, "-rbundled", "-e", "puts Bundler.bundle_path")]
end
