# Gzip files keep their header, read as an IO does, and say how they are damaged.
require "stringio"
require "zlib"

io = StringIO.new("".b)
writer = Zlib::GzipWriter.new(io)
writer.mtime = 1_000_000
writer.orig_name = "name.txt"
writer.comment = "note"
writer.puts "één", ["two"]
writer.printf("%03d\n\n\nlast", 3)
writer.finish
p io.string

Zlib::GzipReader.wrap(StringIO.new(io.string)) do |reader|
  p [reader.orig_name, reader.comment, reader.mtime.to_i, reader.os_code]
  p [reader.getc, reader.gets, reader.read(2), reader.pos, reader.lineno]
  reader.ungetc("x")
  p [reader.gets(""), reader.readlines, reader.eof?, reader.read, reader.read(1), reader.rewind, reader.gets(1)]
end
p Zlib.gunzip(Zlib.gzip("abc")), Zlib::GzipReader.zcat(StringIO.new(Zlib.gzip("a") + Zlib.gzip("b")))

good = Zlib.gzip("abc" * 100)
["plain text, and long", good[0, 15], good.chop, good[..-9] + "\0" * 4 + good[-4..], good.chop + "\1"].each do |bad|
  Zlib::GzipReader.wrap(StringIO.new(bad), &:read)
rescue Zlib::Error => error
  p [error.class, error.message]
end
