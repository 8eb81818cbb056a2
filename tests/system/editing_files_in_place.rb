# Output goes to the last file that was edited, and a file that cannot be backed up is passed over.
require_relative "../support/scratch"
require_relative "../support/warnings"

in_scratch_folder do
  %w[a b c].each { File.write(it, "#{it}\n") }
  Dir.mkdir("a~")
  files = ARGF.class.new("a", "b", "c")
  files.inplace_mode = "~"
  line = nil
  warnings do
    line = files.gets
    files.inplace_mode = nil
    puts line.upcase, files.gets.upcase
    $stdout.close
    $stdout = STDOUT
  end
  p %w[a b b~ c].map { File.read(it) }
end
