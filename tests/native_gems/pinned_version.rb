# Another version of json is built and used. Until there is a compiler, Boule's stands in for it. (modes: interpreted)
require_relative "../support/native_gems"
require "json"

def show(*output) = puts(output.flatten.map { _1.gsub(JSON::VERSION, "STANDARD") })

in_empty_home do
  files = { **extension("json/ext/parser", "99.0.0"), "lib/json.rb" => "require 'json/ext/parser'" }
  File.write("Gemfile", "source '#{serve([package("json", "99.0.0", files)])}'\ngem 'json', '99.0.0'\n")
  program = "p defined?(BUILT) ? BUILT : JSON::VERSION"

  without_compiler { show bundle_install, bundled(program), run("-rjson", "-e", program) }
  show bundle_install, bundled(program), run("-rjson", "-e", program)
end
