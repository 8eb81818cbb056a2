# A dependency on another version of json gets Boule's, and the mismatch is named. (modes: interpreted)
require_relative "../support/gems"
require "json"

def show(output) = puts(output.lines.grep(/warning|FAILED|^\[/).uniq.map { _1.gsub(JSON::VERSION, "BUILT_IN") })

in_empty_home do
  json = package("json", "2.3.0", { "ext/extconf.rb" => "abort 'built'", "lib/json.rb" => "abort 'loaded'" })
  user = package("user", "1.0.0", { "lib/user.rb" => "require 'json'" }, dependencies: { "json" => "= 2.3.0" })
  program = "puts JSON.generate([JSON::VERSION, Gem.loaded_specs['json'].version])"

  puts "RubyGems"
  show command("gem", "install", "--local", "--no-document", json, user)
  show run("-e", "require 'user'; #{program}")

  puts "Bundler"
  File.write("Gemfile", "source 'http://127.0.0.1'\ngem 'user'\n")
  show command("bundle", "install", "--local")
  show run("-e", "require 'bundler/setup'; Bundler.require; #{program}")
end
