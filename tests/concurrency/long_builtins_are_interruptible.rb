# Timeout ends arithmetic on huge Integers, walks of nested Hashes and Structs, and long matches. (modes: interpreted)
require "timeout"
Pair = Struct.new(:left, :right)
def tree = 60.times.inject(1) { |node, _| yield node }
huge = (1 << 300_000_000) - 12_345
jobs = {
  power: -> { 3**400_000_000 }, to_s: -> { huge.to_s }, digits: -> { huge.digits },
  divide: -> { huge / ((huge >> 150_000_000) - 1) }, modular: -> { 3.pow(huge, 2**9_000 - 1) },
  hash: -> { tree { { a: it, b: it } }.hash }, struct: -> { Array.new(2) { tree { Pair.new(it, it) } }.inject(:==) },
  join: -> { tree { [it, it] }.join }, match: -> { ("a" * 3_000_000).match?(/^(a*)(?:(?=\1)a|a)*\1b/) }
}
jobs.each do |name, job|
  pid = fork do
    Process.setrlimit(:CPU, 5)
    Timeout.timeout(0.05) { job.call }
    exit!(1)
  rescue Timeout::Error
    exit!(0)
  end
  puts "#{name}: #{Process.wait2(pid)[1].success?}"
end
