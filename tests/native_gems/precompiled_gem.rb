# A frozen lockfile that names only a precompiled gem gets its source built, also from the cache. (modes: interpreted)
require_relative "../support/native_gems"

in_empty_home do
  library = { "lib/speedy.rb" => "require_relative 'speedy/core'" }
  files = [
    package("speedy", "1.2.3", { **library, "lib/speedy/core.so" => shared_object("Init_core") }, platform: LOCAL_PLATFORM),
    package("speedy", "1.2.3", { **library, **extension("speedy/core", "source", extconf: "require 'recipe'") },
            dependencies: { "recipe" => ">= 1" }),
    package("recipe", "1.0.0", { "lib/recipe.rb" => "" })
  ]
  server = serve(files)
  FileUtils.rm(files)
  File.write("Gemfile", "source '#{server}'\ngem 'speedy'\n")
  File.write("Gemfile.lock", lockfile = <<~LOCK)
    GEM
      remote: #{server}/
      specs:
        speedy (1.2.3-#{LOCAL_PLATFORM})

    PLATFORMS
      #{LOCAL_PLATFORM}

    DEPENDENCIES
      speedy
  LOCK
  ENV.update("BUNDLE_FROZEN" => "true", "BUNDLE_PATH" => "first")
  program = "p BUILT, Gem.loaded_specs.keys & %w[speedy recipe]"
  puts bundle_install, bundled(program)

  command("bundle", "cache")
  puts Dir.glob("vendor/cache/**/*.gem").map { _1.sub(LOCAL_PLATFORM, "PLATFORM") }
  ENV["BUNDLE_PATH"] = "second"
  puts bundle_install("--local"), bundled(program)
  p File.read("Gemfile.lock") == lockfile
end
