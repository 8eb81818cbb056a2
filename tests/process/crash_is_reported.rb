# A fault is reported with the line that was running, on standard error or in a file, and ends the process.
require "rbconfig"
require_relative "../support/scratch"

in_scratch_folder do
  crash = [RbConfig.ruby, "-e", "Process.kill(:SEGV, $$); sleep", { rlimit_core: 0, err: %i[child out] }]
  puts IO.popen(crash, &:read)[/.*fault/], Signal.signame($?.termsig)
  IO.popen([{ "RUBY_CRASH_REPORT" => "%f-%p.txt" }, *crash], &:read)
  puts File.read("-e-#{$?.pid}.txt")[/.*fault/]
end
