# A replacement goes where the bad bytes were, and a Converter can be made of steps and decorators by name.
require_relative "../support/attempt"
p "x\xC3y\xE2\x82z".encode("UTF-16LE", invalid: :replace).encode("UTF-8")
p "\xA4x".encode("ISO-2022-JP", "EUC-JP", invalid: :replace).b, "é".encode("ISO-8859-1", nil)
converter = Encoding::Converter.new("UTF-8", "UTF-16BE")
source, output = +"\xC3z", +""
converter.primitive_convert(source, output)
converter.insert_output("?")
p converter.primitive_convert(source, output), output.encode("UTF-8")

p Encoding::Converter.new([%w[EUC-JP UTF-16LE]]).convpath, Encoding::Converter.new("", "amp_escape").convert("<&>")
source, output = +"abcde", +""
p Encoding::Converter.new("", "").primitive_convert(source, output, nil, 3), source, output
attempt { Encoding::Converter.new([%w[UTF-8 UTF-8]]) }
