# A file that `load_iseq` gives as a binary behaves as its source does. (modes: interpreted)
require "rbconfig"
require "tmpdir"

CACHE = <<~'RUBY'.freeze
  def (RubyVM::InstructionSequence).load_iseq(path)
    return unless path.end_with?("/cached.rb")

    stored = "#{path}.#{compile_option[:frozen_string_literal]}"
    File.binwrite(stored, compile_file(path).to_binary) unless File.exist?(stored)
    puts "from a binary"
    load_from_binary(File.binread(stored))
  end
RUBY

def run(*flags, script) = IO.popen([RbConfig.ruby, *flags, "-e", script], err: %i[child out], &:read).gsub(Dir.pwd, "")

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    Dir.mkdir("real")
    File.write("cache.rb", CACHE)
    File.write("real/beside.rb", "puts 'beside'")
    File.write("real/cached.rb", <<~RUBY)
      require_relative "beside" unless $again
      def half(number) = number.even? ? number / 2 : number
      p [__dir__, __FILE__, "literal".frozen?, half(2), TOPLEVEL_BINDING.local_variables]
    RUBY
    File.symlink("real/cached.rb", "cached.rb")
    script = "outer = 1; require './cached'; $again = true; load './cached.rb', true"
    [[], ["--enable=frozen-string-literal"]].each do |flags|
      puts run(*flags, script)
      2.times { puts run(*flags, "-r./cache", script) }
    end
  end
end
