# An empty alternative or a doubled slash after `**` does not lead a glob to the root of the file system.
require "tmpdir"

Dir.mktmpdir do |base|
  Dir.mkdir("#{base}/a")
  File.write("#{base}/a/file", "")
  p Dir.glob("**/{,a}/*", base:), Dir.glob("**//*", base:)
end
