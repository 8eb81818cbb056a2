# Numbers that name no process, descriptor or resource reach the system, and its refusal is raised.
require "tmpdir"

def show
  p yield
rescue SystemCallError, IOError => e
  p e.class
end

show { Process.getpgid(-5) }
show { Process.getsid(-5) }
show { Process.setpgid(0, -5) }
show { Process.getrlimit(999) }
show { Process.getpriority(99, 0) }
show { Process::Sys.setreuid(-1, -1) }
show { Process::Sys.setresgid(-1, -1, -1) }
show { Process.wait(-1, 1 << 20) }
show { IO.new(9999) }
show { Dir.for_fd(-1) }
show { Dir.fchdir(-1) }
show { spawn("true", 7 => 9999) }
show { spawn("true", pgroup: (1 << 22) + 1) }

Dir.mktmpdir do |folder|
  File.open("#{folder}/file", "w") do |file|
    show { file.seek(0, 99) }
    show { file.advise(:normal, 0, -1) }
    show { file.fcntl(-1) }
    show { File.truncate(file.path, -1) }
    show { File.mkfifo(file.path) }
  end
  dir = Dir.new(folder)
  show { [dir.close, dir.close] }
  show { dir.read }
end
