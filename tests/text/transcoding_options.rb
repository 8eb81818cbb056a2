# String#encode and converters repair, decorate or explain what they cannot convert.
def show
  p yield
rescue EncodingError, ArgumentError => e
  puts "#{e.class}: #{e.message}"
  p [e.source_encoding, e.destination_encoding] if e.respond_to?(:source_encoding)
  p e.error_char if e.respond_to?(:error_char)
  p [e.error_bytes, e.readagain_bytes, e.incomplete_input?] if e.respond_to?(:error_bytes)
end

show { "aあ".encode("Windows-1252") }
show { "aあ".encode("EUC-JP").encode("ISO-8859-1") }
show { "a\xE3\x81b".encode("UTF-16LE") }
show { "a\xE3\x81".encode("UTF-16LE") }
show { "\x00\xD8@\x00".encode("UTF-8", "UTF-16LE") }
show { "\xFF".b.encode("UTF-8") }
show { "a".encode("UTF-7") }
show { "aあ\xFF".encode("US-ASCII", invalid: :replace, undef: :replace, replace: "<>") }
show { "a\xFF".encode("UTF-16BE", invalid: :replace) }
show { "a\xFF".encode("UTF-8", invalid: :replace) }
show { "<é\"あ>".encode("ISO-8859-1", xml: :attr) }
show { "aあい".encode("US-ASCII", fallback: { "あ" => "A" }) }
show { "aあい".encode("US-ASCII", fallback: ->(char) { char.ord.to_s }) }
show { %i[universal crlf cr lf].map { "a\r\nb\rc\n".encode("UTF-16LE", newline: it).encode("UTF-8") } }
show { "é".encode("UTF-16").b }
show { "\xFF\xFE\xE9\x00".encode("UTF-8", "UTF-16") }

converter = Encoding::Converter.new("UTF-8", "ISO-2022-JP")
p converter, converter.convpath, converter.convert("\xE3"), converter.convert("\x81\x82"), converter.finish
converter = Encoding::Converter.new("EUC-JP", "UTF-16BE")
source = +"a\xA4d\xA4\xA2b"
destination = +""
p converter.primitive_convert(source, destination), converter.primitive_errinfo, converter.last_error
converter.insert_output("?")
p converter.primitive_convert(source, destination, nil, 3), converter.primitive_convert(source, destination)
p destination.encode("UTF-8"), source
show { Encoding::Converter.search_convpath("ISO-8859-1", "UTF-32BE", crlf_newline: true) }
show { Encoding::Converter.asciicompat_encoding("UTF-16LE") }
