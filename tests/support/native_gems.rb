# Gems with C extensions, as sources and as another Ruby would have compiled them.
require_relative "gems"

LOCAL_PLATFORM = Gem::Platform.local.to_s

# The files of an extension that is required as `feature`, and sets BUILT to `text`.
def extension(feature, text, extconf: "")
  { "ext/extconf.rb" => "require 'mkmf'\n#{extconf}\ncreate_makefile '#{feature}'\n",
    "ext/main.c" => <<~C }
      #include <ruby.h>
      void Init_#{File.basename(feature)}(void) { rb_define_global_const("BUILT", rb_str_new_cstr("#{text}")); }
    C
end

# A shared object with this one function, which ends the process.
def shared_object(function)
  Dir.mktmpdir do |folder|
    File.write("#{folder}/main.c", "#include <stdlib.h>\nvoid #{function}(void) { abort(); }\n")
    system("cc", "-shared", "-fPIC", "-o", "#{folder}/main.so", "#{folder}/main.c", exception: true)
    File.binread("#{folder}/main.so")
  end
end

def without_compiler
  path = ENV.fetch("PATH")
  ENV["BOULE_STDLIB"] = RbConfig::CONFIG["rubylibprefix"]
  ENV["PATH"] = Dir.home
  yield
ensure
  ENV["PATH"] = path
end

def outcome(output) = output.start_with?("FAILED") ? output : [*output.lines.grep(/warning/), "installed"].uniq
def gem_install(*arguments) = outcome(command("gem", "install", "--no-document", *arguments))
def bundle_install(*arguments) = outcome(command("bundle", "install", *arguments))
def bundled(program) = run("-e", "require 'bundler/setup'; Bundler.require; #{program}")
def shared_objects(folder) = Dir.glob("**/*.so", base: folder).map { _1.gsub(LOCAL_PLATFORM, "PLATFORM") }
