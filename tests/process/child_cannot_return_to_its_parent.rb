# A forked child ends with its fiber, and fails if it jumps out of its block.
$stdout.sync = true
child = Fiber.new { fork }.resume
p Process.wait2(child)[1].exitstatus

reader, writer = IO.pipe
catch(:out) { fork { $stderr.reopen(writer) && throw(:out) } }
writer.close
p reader.read.include?("unexpected throw"), Process.wait2[1].exitstatus
