# What a gem allocates counts for that gem, and for the nearest line of the program that led to it.
require "fileutils"
require "shellwords"
require "tmpdir"

Dir.mktmpdir do |home|
  { "gems/paint-1.2/lib/paint.rb" => "def paint(count) = $paint = Array.new(count) { Object.new }",
    "checkouts/frame/lib/frame/base.rb" => "def frame(count) = $frame = [paint(count), Object.new]" }.each do |file, source|
    FileUtils.mkdir_p(File.dirname("#{home}/#{file}"))
    File.write("#{home}/#{file}", source)
    require "#{home}/#{file}"
  end
end

def work
  paint(300)
  frame(100)
  "a b".shellsplit
end

work
profile = Boule.profile_allocations { work }
p profile.gems.select { it[:name].match?(/paint|frame/) }.map { it.values_at(:name, :objects) }
p profile.gems.any? { it[:name] == "(standard library)" }
p profile.lines.first(2).map { [File.basename(it[:file]) == File.basename(__FILE__), *it.values_at(:line, :mostly_in)] }
puts profile.to_s.lines.grep(/nearest|own_line.rb:16/).map { it.split(/  +/).last.sub(/\S*\//, "") }
