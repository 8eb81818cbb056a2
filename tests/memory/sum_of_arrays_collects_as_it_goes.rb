# Array#sum over Arrays or Strings, and product with a Symbol block, do not keep all their garbage at once. (modes: interpreted, eager)
def peak_mb = File.read("/proc/self/status")[/VmHWM:\s+(\d+)/, 1].to_i / 1024
digits = (1..55).to_a
{
  arrays: -> { Array.new(6_000) { [1, 2, 3] }.sum([]) },
  strings: -> { Array.new(9_000) { "x" * 10 }.sum("") },
  product: -> { digits.product(digits, digits, digits, &:size) }
}.each do |name, job|
  Process.wait(fork { job.call; exit!(peak_mb < 200) })
  puts "#{name}: #{$?.success?}"
end
