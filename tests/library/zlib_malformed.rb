# Truncated or damaged gzip and zlib data raises the library's own errors, and gzipped text reads as in CRuby.
require "stringio"
require "zlib"

def outcome
  yield.inspect
rescue Zlib::Error, EOFError => e
  "#{e.class}: #{e.message}"
end

text = "\uFEFFone\r\ntwo é\n"
writer = Zlib::GzipWriter.new(StringIO.new("".b))
writer.mtime = 1
writer.orig_name = "n"
writer.write(text)
puts(outcome { writer.comment = "late" })
gzipped = writer.finish.string
deflated = Zlib.deflate(text)
readers = {
  read: [gzipped, -> { Zlib::GzipReader.wrap(StringIO.new(it), &:read) }],
  lines: [gzipped, -> { Zlib::GzipReader.wrap(StringIO.new(it), &:readlines) }],
  inflate: [deflated, -> { Zlib.inflate(it) }]
}
readers.each do |name, (data, reader)|
  truncated = (0..data.size).map { |size| outcome { reader.(data[0, size]) } }
  damaged = (0...data.size).map { |at| outcome { reader.(data.dup.tap { it.setbyte(at, it.getbyte(at) ^ 0x42) }) } }
  [truncated, damaged].each { |all| all.chunk(&:itself).each { |result, run| puts "#{name} #{run.size} #{result}" } }
end

[gzipped[0, 15], gzipped[..-5], text].each { |data| puts(outcome { Zlib.gunzip(data) }) }

latin = Zlib.gzip("é\nà".encode("ISO-8859-1"))
p Zlib::GzipReader.new(StringIO.new(latin), encoding: "ISO-8859-1:UTF-8").readlines
p Zlib::GzipReader.zcat(StringIO.new(gzipped * 2))
p Zlib::GzipReader.new(StringIO.new("#{gzipped}rest".b)).tap(&:read).unused
writer = Zlib::GzipWriter.new(StringIO.new("".b), external_encoding: "ISO-8859-1")
writer.puts("é", [1, []])
p Zlib.gunzip(writer.finish.string)
