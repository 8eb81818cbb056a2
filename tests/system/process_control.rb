# Children get the limits, groups, folders and descriptors that they are asked to, and failures to start are reported.
require_relative "../support/attempt"
require_relative "../support/scratch"

def output(*command, **options) = IO.popen([*command, options], &:read)

p output("sh", "-c", "ulimit -n; ulimit -c; umask; pwd", rlimit_nofile: 77, rlimit_core: [0, 0], umask: 0o027, chdir: "/")
p output({ "ONLY" => "this" }, "env", unsetenv_others: true), output("sh", "-c", "echo $0 >&2", "named", err: %i[child out])
IO.pipe do |reader, writer|
  Process.wait(spawn("echo seven >&7", 7 => writer))
  p reader.gets
end
child = spawn("sleep", "5", pgroup: true)
p Process.getpgid(child) == child, Process.kill("-KILL", child), Process.detach(child).value.termsig
attempt { spawn("no-such-program") }
p $?.exitstatus
attempt { spawn("true", rlimit_wishes: 3) }
attempt { spawn("true", out: :nowhere) }
attempt { system("exit 3", exception: true) }
attempt { Process.getrlimit(:WISHES) }
p Process.getrlimit(:NOFILE) == Process.getrlimit(Process::RLIMIT_NOFILE), Process::UID.eid == Process::Sys.geteuid

in_scratch_folder do
  File.write("script", "echo no first line", perm: 0o755)
  p output("./script")
end
IO.popen("-") do |pipe|
  next p(pipe.read) if pipe

  $0 = "retitled"
  print File.read("/proc/self/cmdline").delete("\0").strip
end
p Errno::ENOKEY::Errno, Errno::EAUTH, SystemCallError.new("here", 2).message
