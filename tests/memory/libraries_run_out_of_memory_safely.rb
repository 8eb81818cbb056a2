# Running out of address space in a library raises NoMemoryError. (collectors: boule) (modes: interpreted)
{
  indent: 'require "json"; JSON.generate([1], indent: " " * 1000, depth: 1 << 30, max_nesting: 0)',
  decimal: 'require "bigdecimal"; BigDecimal("1e999999999").to_s("F")',
  year: 'require "date"; Date.today.strftime("%2000000000Y".ljust(1_000_000))',
  deflaters: 'require "zlib"; kept = []; loop { kept << Zlib::Deflate.new }'
}.each do |name, code|
  program = "begin; #{code}; rescue NoMemoryError; exit! 42; end"
  system(RbConfig.ruby, "-e", program, rlimit_as: 1 << 30, err: File::NULL)
  puts "#{name}: #{$?.exitstatus.inspect}"
end
