# Files that are never closed are written when they are collected or the program ends, and give back their descriptors.
require "tmpdir"

Dir.mktmpdir do |dir|
  child = fork do
    Process.setrlimit(:NOFILE, 40)
    100.times { File.open("#{dir}/#{it}", "w").write("kept") }
  end
  p Process.wait2(child)[1].success?
  p Dir.glob("#{dir}/*").map { File.read(it) }.tally
end
