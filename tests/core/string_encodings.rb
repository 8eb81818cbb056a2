# Strings keep, reconcile and convert their encodings.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

latin = "é".encode("ISO-8859-1")
p latin, latin.size, latin.encode("UTF-8"), latin.upcase, "é".b, "a".b.encoding, __ENCODING__, Encoding.find("ascii").names
p ("a".b << "é").encoding, ("é".dup << "a".b).encoding, ("".encode("US-ASCII") << 200).encoding, +"" << 0x1F600, String.new.encoding
p "a\xE3\x81b\xFF".scrub, "a\xFF".scrub { |bytes| bytes.unpack1("H*") }, "\xFF".valid_encoding?, "é\xFF".encode("US-ASCII", invalid: :replace, undef: :replace)
p "\0\e\x7F\#{ \#a \"\\ \u200B\u0080\u{10FFFF}é\xFF", "\0\x7F".b, Encoding.compatible?("a", latin), Encoding.compatible?("é", latin)
puts "é\u{1F600}\n\0\#$".dump, "é\u{1F600}\n\0\#$".dump.undump.inspect
show { "é" + "\xFF".b }
show { "é".encode("US-ASCII") }
show { "\xFF".b.encode("UTF-8") }
show { latin.encode("US-ASCII") }
show { "\xE3a".encode("ISO-8859-1") }
show { "a".dup.force_encoding("nonesuch") }
show { +"" << 0xD800 }
show { "\xFF".to_sym }
