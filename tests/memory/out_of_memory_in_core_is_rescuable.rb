# Running out of address space in Integer, String or Array methods raises NoMemoryError. (collectors: boule) (modes: interpreted)
{
  shift: "number = 3; loop { number <<= number.bit_length }",
  product: "number = (1 << 900_000_000) - 1; number * number",
  reverse: 'text = "x" * 30_000_000; all = []; loop { all << text.reverse }',
  rotate: "list = Array.new(4_000_000); all = []; loop { all << list.rotate }",
  format: 'format("%.2000000000f", 1.0)'
}.each do |name, code|
  program = "begin; #{code}; rescue NoMemoryError; exit 42; end"
  system(RbConfig.ruby, "-e", program, rlimit_as: 1 << 30, rlimit_core: 0, err: File::NULL)
  puts "#{name}: #{$?.exitstatus.inspect}"
end
