# A read that meets text which cannot be converted loses what came before it.
require_relative "../support/attempt"

IO.pipe("UTF-8:ISO-8859-1") do |reader, writer|
  writer.write("one\ntwo€ three\nfour\xFF five")
  writer.close
  3.times { attempt { reader.gets } }
  2.times { attempt { reader.read } }
end
