# RubyGems is whole to every thread, whichever of them first needs it and however that one ends. (modes: default)
require "rbconfig"

def run(program) = system(RbConfig.ruby, "-e", program, exception: true)

$stdout.sync = true
run 'p %w[csv logger ostruct base64].map { |name| Thread.new { require name } }.map(&:value)'
run <<~RUBY
  first = Thread.new { require "csv" }
  others = [-> { Gem::Specification.find_by_name("rake").name }, -> { gem "matrix" }].map do |work|
    Thread.new { sleep 0.002; work.call }
  end
  p [first, *others].map(&:value)
RUBY
run <<~RUBY
  first = Thread.new { require "rubygems" }
  sleep 0.002
  p Gem::Specification.find_by_name("rake").name, first.value
RUBY
["require 'csv'", "Gem", "require 'rubygems'"].each do |first_need|
  run "thread = Thread.new { #{first_need} }; sleep 0.002; thread.kill.join; p require('ostruct'), Gem::Version.new('1')"
end
