# Etc finds users, groups and limits, and Fcntl's numbers work with IO#fcntl and io/nonblock.
require "etc"
require "fcntl"
require "io/nonblock"
require_relative "../support/attempt"

p Etc.getpwuid(0).name, Etc.getpwnam("root").uid, Etc.getgrgid(0).class, Etc::Passwd.find { it.uid == 0 }.name
attempt { Etc.getpwnam("no such user") }
attempt { Etc.group { Etc.group {} } }
attempt { Etc.sysconf(-1) }
p Etc.uname.keys, Etc.nprocessors > 0, Etc.sysconf(Etc::SC_CLK_TCK) > 0, Etc.confstr(Etc::CS_PATH).include?("/bin")
IO.pipe do |reader, writer|
  p writer.pathconf(Etc::PC_PIPE_BUF), reader.nonblock?, reader.nonblock(false) { reader.fcntl(Fcntl::F_GETFL) & Fcntl::O_NONBLOCK }
  p reader.nonblock?, reader.fcntl(Fcntl::F_GETFD) == Fcntl::FD_CLOEXEC
end
