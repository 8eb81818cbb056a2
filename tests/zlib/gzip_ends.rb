# What a gzip stream says of its level and path, of being closed again, and of being cut short.
require "stringio"
require "zlib"
require_relative "../support/attempt"

p([nil, 1, 6, 9].map { Zlib::GzipReader.new(StringIO.new(Zlib.gzip("a", level: it))).level })

packed = Zlib.gzip("text")
[Zlib::GzipReader.new(StringIO.new(packed)), Zlib::GzipWriter.new(StringIO.new)].each do |file|
  p file.close.class, file.close
  attempt { file.finish }
end
attempt { Zlib::GzipWriter.new(nil).close }

nameless = StringIO.new
def nameless.path = nil
p Zlib::GzipWriter.new(nameless).tap(&:finish).path

[0, 9, 12, packed.size - 8, packed.size - 1].each { |size| attempt { Zlib.gunzip(packed[0, size]) } }
