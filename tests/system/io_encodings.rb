# Streams convert encodings and newlines in both directions, and heed byte order marks.
require_relative "../support/attempt"
require_relative "../support/scratch"

in_scratch_folder do
  File.write("latin", "café\r\nnaïve\r", encoding: "ISO-8859-1")
  p File.binread("latin"), File.read("latin", encoding: "ISO-8859-1:UTF-8"), File.readlines("latin", mode: "rt:ISO-8859-1:UTF-8")
  File.open("latin", "r:ISO-8859-1:UTF-8") { |file| p file.gets(chomp: true), file.getbyte, file.getc, file.getc, file.gets(1), file.read }
  File.binwrite("wide", "\uFEFFa\u0A0A\nb\n".encode("UTF-16LE"))
  p File.readlines("wide", mode: "rb:BOM|UTF-8").map(&:b), File.readlines("wide", mode: "r:BOM|UTF-16LE:UTF-8")
  File.open("wide", "rb") { |file| p file.set_encoding_by_bom, file.getc, file.pos }
  File.open("crlf", "w", crlf_newline: true) { |file| file.puts "a", "b" }
  p File.binread("crlf")
  File.open("ascii", "w:US-ASCII", undef: :replace) { |file| p file.write("é", "x") }
  p File.read("ascii")
  File.binwrite("japanese", "ソ\\ソ\\".encode("Shift_JIS"))
  p File.readlines("japanese", "\\", encoding: "Shift_JIS").map(&:b)
  attempt { File.open("wide", "r:UTF-16LE") }
  attempt { File.open("wide", "rb", newline: :crlf) }
  attempt { File.open("wide", "r:UTF-8", encoding: "UTF-8") }
  attempt { File.write("ascii", "é", encoding: "US-ASCII") }
  attempt { File.read("latin", encoding: "UTF-8:UTF-16LE") }
  IO.pipe("UTF-8", "UTF-16BE") do |reader, writer|
    writer.write("é".b[0])
    writer.write("é".b[1])
    p reader.getc
  end
end
