# The stack sizes of threads and fibers can be raised, for Ruby's recursion and for the core library's. (modes: interpreted)
PROGRAM = <<~RUBY.freeze
  def depth(n) = n.zero? ? 0 : depth(n - 1) + 1
  nested = 20_000.times.inject([]) { |inner, _| [inner] }
  work = proc { [depth(100_000), Marshal.dump(nested).size] }
  p Thread.new(&work).value, Fiber.new(&work).resume
RUBY
names = %w[THREAD FIBER].product(%w[VM MACHINE]).map { |kind, stack| "RUBY_#{kind}_#{stack}_STACK_SIZE" }
puts IO.popen([names.to_h { [it, "50000000"] }, RbConfig.ruby, "-e", PROGRAM], &:read)
