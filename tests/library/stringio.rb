# StringIO reads and writes a String as IO does a file.
require "stringio"

def show
  p yield
rescue IOError, SystemCallError, ArgumentError => e
  p e
end

io = StringIO.new(+"")
io.puts 1, [2, [3]], "é\n"
io.print "a", :b
io.printf("%03d", 7)
io << nil << 1.5
io.putc 65
p io.write("x", "é".encode("ISO-8859-1")), io.string, io.pos
io.pos += 2
io.write("end")
io.seek(-2, IO::SEEK_END)
io.write("NDS")
p io.string, io.truncate(3), io.string, io.size

io = StringIO.new(+"one\r\ntwo é\n\n\nthree\nfour\nfive\nsix")
p io.gets(chomp: true), $_, io.gets(5), io.lineno, io.gets(""), io.pos, io.gets, io.tap { it.pos = 14 }.getc, io.getbyte, io.read(2), io.readline
io.ungetc("é")
io.ungetbyte(33)
p io.read, io.read, io.read(1), io.eof?, io.pread(3, 1), io.read_nonblock(1, exception: false)
io.rewind
p io.readlines(""), io.tap(&:rewind).each_line("o", 4).first(3), io.tap(&:rewind).each_char.count
p io.dup.tap { it.pos = 2 }.then { io.pos }, io.read(2, +"buffer"), io.reopen(+"new").read

p StringIO.new(+"log", "a").tap { it.write("!") }.string, StringIO.new(+"log", "w").string
p StringIO.new("\xFF\xFEa\0".b).then { [it.set_encoding_by_bom, it.read.encode("UTF-8")] }
p StringIO.new("".encode("US-ASCII")).tap { it << "a" << "é" }.string.encoding
p StringIO.new(+"é", "rb").read, StringIO.open(+"a", &:read)
show { StringIO.new("a".freeze).write("b") }
show { StringIO.new("a".freeze, "w") }
show { StringIO.new(+"a", "w").read }
show { StringIO.new(+"a", "q") }
show { StringIO.new(+"").readchar }
show { StringIO.new(+"a").tap { it.string.freeze }.write("b") }
show { StringIO.new(+"a").seek(-2) }
show { StringIO.new(+"abc").tap { it.pos = 3 }.tap { it.string.clear }.read }
