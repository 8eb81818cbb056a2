# IO::Buffer reads and writes typed values, shares bytes with slices, Strings and files, and notices when they are gone.
require_relative "../support/attempt"
require_relative "../support/scratch"
Warning[:experimental] = false

buffer = IO::Buffer.new(24)
p buffer.set_values(%i[U8 s16 U32 f64], 0, [1, -2, 0xdeadbeef, 1.5]), buffer.get_values(%i[U8 s16 U32 f64], 0)
p buffer.values(:u16, 0, 3), buffer.each(:U64).to_a.size
puts buffer.hexdump
slice = buffer.slice(16, 4)
slice.set_string("abcd")
p buffer.get_string(16, 4), (slice ^ IO::Buffer.for(" ")).get_string, (~slice).get_string
attempt { buffer.get_value(:u64, 20) }
attempt { slice.set_string("too long") }
attempt { buffer.locked { buffer.resize(1) } }
buffer.resize(18)
p slice.valid?
attempt { slice.get_string }
p IO::Buffer.string(3) { |bytes| bytes.clear(65) }
attempt { IO::Buffer.for("frozen").set_value(:U8, 0, 1) }

in_scratch_folder do
  File.write("mapped", "hello world")
  File.open("mapped", "r+") do |file|
    IO::Buffer.map(file).tap { it.set_string("J") }.free
    p buffer.pread(file, 6, 5), buffer.get_string(0, 5), IO::Buffer.for("!").pwrite(file, 11), file.read
  end
end
