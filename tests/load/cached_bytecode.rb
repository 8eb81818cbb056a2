# A required file does just what its source says, whatever has become of the cache of its bytecode.
require "rbconfig"
require_relative "../support/scratch"

PADDING = "# #{"-" * 600}\n".freeze
def entries = Dir.glob("cache/*/*")

def run(*flags, cache: "cache", **options)
  command = [RbConfig.ruby, *flags, "-r./library", "-e", ""]
  IO.popen({ "BOULE_BYTECODE_CACHE" => cache }, command, err: %i[child out], **options, &:read).gsub(Dir.pwd, ".")
end

# What only Boule can be asked, since CRuby has no cache.
def expect(what) = puts("#{what}: #{!defined?(Boule) || yield}")

in_scratch_folder do
  File.write("library.rb", "#{PADDING}def answer = (unused = 1; 'one')\np [answer, answer.frozen?, __FILE__]")
  2.times { puts run("-w") }
  expect("stored privately") { entries.map { File.stat(it).mode & 0o777 } == [0o600] }
  stored = entries.map { File.stat(it).ino }
  run
  expect("used again") { entries.map { File.stat(it).ino } == stored }

  puts "another text of the same size and time"
  before = File.stat("library.rb")
  File.write("library.rb", File.read("library.rb").sub("one", "two"))
  File.utime(before.atime, before.mtime, "library.rb")
  puts run
  expect("replaced") { entries.size == 1 }

  puts "other options"
  puts run("--enable=frozen-string-literal"), run

  puts "damage"
  damages = [->(_) { "" }, -> { it[0, it.size / 2] }, -> { it.sub("two", "six") }, -> { it + "\0" }]
  damages.each do |damage|
    entries.each { File.binwrite(it, damage.call(File.binread(it))) }
    puts run
  end

  puts "a folder that others can write to, one that cannot be made, and none"
  Dir.mkdir("open")
  File.chmod(0o777, "open")
  puts run(cache: "open"), run(cache: "library.rb/cache"), run(cache: "off")
  p Dir.children("open"), File.exist?("off")

  puts "a limit on the size of files"
  puts run(cache: "limited", rlimit_fsize: 10)

  puts "a full shelf"
  shelves = entries.map { File.dirname(it) }.uniq
  shelves.product([*1..8]) { |shelf, number| File.write("#{shelf}/#{format("%032x", number)}", "x" * (1 << 20)) }
  File.write("library.rb", "#{PADDING}p 3")
  puts run, run("--enable=frozen-string-literal")
  expect("trimmed") { shelves.all? { |shelf| Dir.glob("#{shelf}/*").sum { File.size(it) } <= 4 << 20 } }

  puts "many at once"
  p Array.new(4) { Thread.new { run(cache: "shared") } }.map(&:value)
end
