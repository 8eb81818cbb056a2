# Each error number has a class, which words its own message.
p Errno::ENOENT.new, Errno::ENOENT.new("a", "b"), Errno::EPIPE.new.errno, Errno::EAGAIN == Errno::EWOULDBLOCK, Errno::EACCES.superclass
p SystemCallError.new(2), SystemCallError.new("a", 2), SystemCallError.new("a"), SystemCallError.new("a").errno
begin
  raise Errno::EEXIST, "here"
rescue Errno::ENOENT
  puts "wrong class"
rescue SystemCallError => e
  p e
end
