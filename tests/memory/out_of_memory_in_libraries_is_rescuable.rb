# Running out of address space in JSON, Marshal or Integer arithmetic raises NoMemoryError; it does not abort. (collectors: boule) (modes: interpreted)
{
  json: 'require "json"; JSON.generate(["x" * 1_000_000] * 3000)',
  marshal: 'text = "x" * 1_000_000; Marshal.dump(Array.new(3000) { text.dup })',
  integer: "number = 3; loop { number <<= number.bit_length }"
}.each do |name, code|
  program = "begin; #{code}; rescue NoMemoryError; exit 42; end"
  system(RbConfig.ruby, "-e", program, rlimit_as: 1 << 30, rlimit_core: 0, err: File::NULL)
  puts "#{name}: #{$?.exitstatus.inspect}"
end
