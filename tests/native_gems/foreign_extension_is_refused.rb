# An extension that was built against CRuby's headers is refused before any of its code runs. (modes: default)
require "rbconfig"
require_relative "../support/scratch"

in_scratch_folder do
  File.write("foreign.c", <<~C)
    #include <ruby.h>
    __attribute__((constructor)) static void announce(void) { puts("constructed"); }
    void Init_foreign(void) { rb_define_module("Foreign"); }
  C
  headers = RbConfig::CONFIG["rubyhdrdir"]
  configuration = Dir["#{headers}/*-linux*"].fetch(0)
  system("cc", "-shared", "-fPIC", "-I", headers, "-I", configuration, "-o", "foreign.so", "foreign.c", exception: true)

  $LOAD_PATH << Dir.pwd
  %w[foreign foreign.so ./foreign].each do |name|
    require name
  rescue LoadError => e
    puts e.message.gsub("#{Dir.pwd}/", "")
  end
  p defined?(Foreign)
end
