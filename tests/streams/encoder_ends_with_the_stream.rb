# What a converter writes first and last is written once, however many writes come between.
require "tempfile"

Tempfile.create do |file|
  File.open(file.path, "w:ISO-2022-JP") { it << "あ" << "い" }
  p File.binread(file.path)
  File.open(file.path, "w", xml: :attr) { it << "a<" << "b" }
  p File.binread(file.path)
  File.open(file.path, "w:UTF-16") { it.write("a", "b") }
  p File.binread(file.path)
  File.open(file.path, "w", newline: :crlf) { it.set_encoding("UTF-8").puts }
  p File.binread(file.path), File.read(file.path, mode: "rt", newline: :crlf)
end
