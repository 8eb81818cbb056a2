# A cache of binaries changes neither a file's warnings nor its coverage. (modes: interpreted)
require "rbconfig"
require "tmpdir"

# CRuby loses both through a binary, so it is given the source, which shows what is right.
CACHE = <<~'RUBY'.freeze
  def (RubyVM::InstructionSequence).load_iseq(path)
    return unless defined?(Boule)

    File.binwrite("#{path}.bin", compile_file(path).to_binary) unless File.exist?("#{path}.bin")
    load_from_binary(File.binread("#{path}.bin"))
  end
RUBY

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    File.write("cached.rb", "def half(number)\n  unused = 1\n  number.even? ? number / 2 : number\nend\nhalf(2)\n")
    script = "require 'coverage'; #{CACHE}; Coverage.start(:all); require './cached'; p Coverage.result"
    %w[-w -w -W1].each do |level|
      puts IO.popen([RbConfig.ruby, level, "-e", script], err: %i[child out], &:read).gsub(Dir.pwd, "")
    end
  end
end
