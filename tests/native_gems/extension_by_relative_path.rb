# A gem finds its extension by the path that CRuby's copy in `lib` would have. (modes: interpreted)
require_relative "../support/native_gems"

in_empty_home do
  files = { **extension("speedy/core", "speedy"), "lib/speedy.rb" => "p require_relative('speedy/core')" }
  puts gem_install("--local", package("speedy", "1.2.3", files))
  program = "p BUILT, require('speedy/core')"
  puts run("-rspeedy", "-e", program)

  FileUtils.mkdir_p("gems/gems/speedy-1.2.3/lib/speedy")
  File.binwrite("gems/gems/speedy-1.2.3/lib/speedy/core.so", shared_object("Init_core"))
  puts run("-rspeedy", "-e", program)
end
