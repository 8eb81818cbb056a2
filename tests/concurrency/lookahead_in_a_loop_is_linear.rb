# A look-ahead inside a repetition either matches in linear time or obeys the Regexp's timeout. (modes: interpreted, eager)
pattern = Regexp.new("(?:(?=a*)a)*", timeout: 0.2)
began = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
begin
  pattern.match?("a" * 120_000)
rescue Regexp::TimeoutError
end
p Regexp.linear_time?(pattern)
p Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - began < 1
