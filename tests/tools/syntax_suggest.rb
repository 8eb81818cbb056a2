# A syntax error in a file says where the `end` is missing, unless that is turned off. (modes: default)
require "rbconfig"
require_relative "../support/scratch"

in_scratch_folder do
  File.write("shop.rb", "class Shop\n  def open\n    if ready?\n      1\n  end\nend\n")
  [[], ["--disable-syntax_suggest"]].each do |flags|
    puts IO.popen([RbConfig.ruby, *flags, "shop.rb"], err: %i[child out], &:read)[/\A.*?\(SyntaxError\)/m]
  end
end
