# A bundled gem's extension is built in Boule's own folder when it is first required. (modes: interpreted)
require_relative "../support/native_gems"

in_empty_home do
  parser = "require 'racc/parser'; p Racc::Parser.racc_runtime_type"
  without_compiler do
    puts run("-e", parser)
    puts run("-rnkf", "-e", "")[/cannot load.*make\)/].sub(/-[\d.]+ /, " ")
  end
  File.write("Gemfile", "gem 'racc'\n")
  puts bundled(parser), shared_objects("data").map { _1.sub(/racc-[\d.]+/, "racc") }
  without_compiler { puts run("-e", parser) }
end
