# Reading an empty pipe without blocking raises an error that is both Errno::EAGAIN and IO::WaitReadable.
IO.pipe do |reader, _writer|
  reader.read_nonblock(1)
rescue IO::WaitReadable => e
  p e, Errno::EAGAIN === e, e.errno == Errno::EAGAIN::Errno
end
