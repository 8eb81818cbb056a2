# A shared GzipWriter writes a sound file, or its writers are told otherwise. (modes: default, eager)
require "stringio"
require "zlib"

[10, 70_000, 300_000].each do |size|
  writer = Zlib::GzipWriter.new(output = StringIO.new("".b))
  were_told = Array.new(3) do |index|
    Thread.new do
      10.times { writer.write(index.to_s * size) }
      false
    rescue StandardError
      true
    end
  end.map(&:value)
  p were_told.any? || writer.finish && Zlib.gunzip(output.string).size == 30 * size
end
