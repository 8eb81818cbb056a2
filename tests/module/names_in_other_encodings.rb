# A name is judged by its characters, whatever its encoding, and must be valid text.
require_relative "../support/attempt"

holder = Module.new
["Þorn".encode("ISO-8859-1"), "Α".encode("EUC-JP"), "ǲ", "þorn".encode("ISO-8859-1"), "A".encode("UTF-16LE")].each do |name|
  p holder.const_set(name, 1)
rescue NameError => e
  p e.class
end
attempt { holder.const_defined?("A\xFF") }
attempt { holder.respond_to?("\xFF") }
