# Nothing can change a String that a read is waiting to fill, or that a buffer stands on.
require_relative "../support/attempt"
Warning[:experimental] = false

%i[read readpartial sysread].each do |name|
  IO.pipe do |reader, writer|
    target = +""
    thread = Thread.new { reader.send(name, 2, target) }
    Thread.pass until thread.stop?
    attempt { target << "x" }
    writer.write("ab")
    p thread.value << "c"
  end
end
text = +"abc"
IO::Buffer.for(text) do |buffer|
  attempt { text.clear }
  buffer.set_string("A")
end
p text << "d"
