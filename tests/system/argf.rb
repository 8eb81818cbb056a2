# ARGF reads files as one, counts lines across them, and edits them in place.
require_relative "../support/attempt"
require_relative "../support/scratch"

in_scratch_folder do
  File.write("one", "a\nb\n")
  File.write("two", "c\n")
  ARGV.replace(%w[one two])
  ARGF.each_line { |line| p [line, $FILENAME, $., ARGF.file.lineno] }
  attempt { ARGF.readline }

  files = ARGF.class.new("one", "two")
  p files.read(3), files.readpartial(9), files.readpartial(9), files.path, files.getc, files.skip.read

  ARGV.replace(%w[one two])
  $-i = ".old"
  print $_.upcase while gets
  $stdout.close unless $stdout.equal?(STDOUT)
  $stdout = STDOUT
  p(Dir.children(".").sort.to_h { [it, File.read(it)] })
end
