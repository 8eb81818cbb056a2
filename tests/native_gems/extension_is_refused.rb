# A gem with a C extension is refused by name, by RubyGems and by Bundler. (modes: interpreted)
require_relative "../support/gems"

in_empty_home do
  file = package("speedy", "1.2.3", { "ext/extconf.rb" => "abort 'built'", "lib/speedy.rb" => "require 'speedy.so'" })
  puts command("gem", "install", "--local", "--no-document", file)
  p Dir["gems/{gems,specifications}/*"]

  FileUtils.mkdir_p("vendor/cache")
  FileUtils.mv(file, "vendor/cache")
  File.write("Gemfile", "source 'http://127.0.0.1'\ngem 'speedy'\n")
  output = command("bundle", "install", "--local")
  puts output[/\AFAILED/], output.gsub(/\s+/, " ")[/speedy-1.2.3 has.*? load/]
end
