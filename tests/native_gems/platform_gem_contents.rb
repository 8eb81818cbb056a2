# What a platform gem holds decides whether it needs a source gem, and one that has none is refused. (modes: interpreted)
require_relative "../support/native_gems"

def show(output)
  message = output.gsub(/\s+/, " ")[/speedy-\S+ is compiled.*?(asked|gem\))/] || output
  puts message.gsub(LOCAL_PLATFORM, "PLATFORM").sub(%r{:\d+/}, "/").sub(Dir.pwd, ".")
end

in_empty_home do
  tool = package("tool", "1.0.0", { "lib/tool.rb" => "p :tool", "lib/libtool.so" => shared_object("work") }, platform: LOCAL_PLATFORM)
  puts gem_install("--local", tool), run("-rtool", "-e", "")

  speedy = package("speedy", "1.2.3", { "lib/4.0/speedy.so" => shared_object("Init_speedy") }, platform: LOCAL_PLATFORM)
  show gem_install("--local", speedy)
  server = serve([speedy])
  File.write("Gemfile", "source '#{server}'\ngem 'speedy'\n")
  show bundle_install
  p Dir["gems/{gems,specifications}/speedy*"]

  source = package("speedy", "1.2.3", extension("speedy", "source"))
  server = serve([speedy, source])
  FileUtils.rm([speedy, source])
  puts gem_install("--clear-sources", "--source", server, "speedy"), run("-rspeedy", "-e", "p BUILT")
end
