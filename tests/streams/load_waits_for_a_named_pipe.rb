# `load` of a named pipe lets the thread that writes it run, and can be interrupted.
require "timeout"
require "tmpdir"

Dir.mktmpdir do |dir|
  File.mkfifo(path = "#{dir}/code.rb")
  p((Timeout.timeout(0.05) { load path } rescue $!.class))
  File.open(path, "r+") do |pipe|
    loader = Thread.new { load path }
    pipe.syswrite("puts :loaded\n")
    sleep 0.01 while pipe.wait_readable(0)
    pipe.close
    loader.join
  end
end
