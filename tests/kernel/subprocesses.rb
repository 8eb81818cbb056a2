# `system`, backquotes, `spawn` and `IO.popen` run other programs, with CRuby's options and statuses.
def attempt
  p yield
rescue StandardError => e
  p e
end

print "before "
p system("echo plain words"), $?.exitstatus
p system("exit 3"), $?.exitstatus
p system("./no such program", "x"), $?.exitstatus
p `echo $((1 + 2)) | cat`, $?.success?
system({ "GREETING" => "hello", "HOME" => nil }, "echo $GREETING.$HOME.")
system("echo", "$NOT_EXPANDED")
system(%w[sh renamed], "-c", "echo $0; pwd; umask", chdir: "/", umask: 0o027)
system("echo hidden", out: File::NULL)
attempt { system("false", exception: true) }
attempt { spawn("./absent") }
attempt { spawn("true", colour: 1) }
attempt { spawn("echo", "a\0") }

IO.pipe do |reader, writer|
  pid = spawn("echo out; echo err >&2", out: writer, err: %i[child out])
  writer.close
  p reader.read, Process.wait(pid) == pid
end

p IO.popen(["echo", "a  b"], &:read)
IO.popen("cat", "w") { it.puts "written" }
IO.popen("tr a-z A-Z; exit 2", "r+") do |io|
  io << "both " << "ways"
  io.close_write
  p io.read, io.pid.class
end
p $?.exitstatus
$stdout.flush
Process.wait(fork { exec "echo", "replaced" })
