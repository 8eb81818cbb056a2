# A binary with any byte changed or missing is refused, with the error that makes a cache compile afresh.
# (modes: interpreted)
ISeq = RubyVM::InstructionSequence

def outcome(bytes, reader = :load_from_binary)
  ISeq.public_send(reader, bytes)
rescue RuntimeError => e
  e.message
end

binary = ISeq.compile("def a = [1].map { it + 1 }; a").to_binary("extra")
# CRuby checks no more than the header.
damaged = ["", "YARB", "YARB#{"\0" * 500}", "x#{binary}", binary.byteslice(0, binary.bytesize / 2)]
if defined?(Boule)
  binary.bytesize.times do |index|
    damaged << binary.byteslice(0, index) << binary.dup.tap { it.setbyte(index, it.getbyte(index) ^ 4) }
  end
else
  damaged.delete_at(2)
end
p damaged.map { outcome(it) }.uniq, damaged.map { outcome(it, :load_from_binary_extra_data) }.uniq
p outcome(binary).eval, outcome(binary, :load_from_binary_extra_data), binary.encoding
