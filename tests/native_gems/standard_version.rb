# The standard library's version of a gem whose native half is linked in is never built. (modes: interpreted)
require_relative "../support/native_gems"
require "bigdecimal"
require "json"

in_empty_home do
  files = { "json" => JSON::VERSION, "bigdecimal" => BigDecimal::VERSION }.map do |name, version|
    package(name, version, { "ext/extconf.rb" => "abort 'built'", "lib/#{name}.rb" => "abort 'loaded'" })
  end
  File.write("Gemfile", "source '#{serve(files)}'\ngem 'json'\ngem 'bigdecimal'\n")
  ENV["BUNDLE_PATH"] = "vendor"
  puts bundle_install, bundled("puts JSON.generate([BigDecimal('1.5').to_s])")
end
