# C reads and writes an IO::Buffer in place, and lends its own memory to a scheduler.
require_relative "../support/extension"
require_extension "buffers.c"
Warning[:experimental] = false

def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

buffer = over_digits
buffer.set_string("ab", 2)
p digits_now, buffer.external?, contents(buffer.slice(1, 4))
p fill(IO::Buffer.new(5)).get_string
attempt { fill(IO::Buffer.for("constant")).size }
attempt { lock(buffer).locked? }
attempt { lock(buffer).locked? }
p try_unlock(buffer), try_unlock(buffer)
buffer.free
p digits_now, contents(buffer)

scheduler = Object.new
p read_through(scheduler, $stdin)
def scheduler.io_read(_io, buffer, length, offset)
  p [(@kept = buffer).size, buffer.locked?, length, offset]
  buffer.set_string("abc")
end
p read_through(scheduler, $stdin), scheduler.instance_variable_get(:@kept).null?
p set_status(3 << 8, 42), $?.exitstatus
