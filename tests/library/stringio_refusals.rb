# A StringIO refuses all use once it is frozen, `x` outside a writing mode, and text that it cannot convert.
require "stringio"
require_relative "../support/attempt"

frozen = StringIO.new(+"ab").freeze
uses = { write: ["c"], puts: [], truncate: [0], read: [], gets: [], ungetc: ["c"], rewind: [], string: [], close: [] }
uses.each do |name, arguments|
  frozen.public_send(name, *arguments)
rescue FrozenError => e
  p [name, e.receiver.equal?(frozen)]
end

%w[wx w+x wbx rx r+x ax].each { |mode| attempt { StringIO.new(+"", mode).closed? } }

["", "a"].product(%i[write putc ungetc], ["é", "€", "\xff"]) do |start, name, text|
  attempt { StringIO.new(start.encode("ISO-8859-1")).tap { it.public_send(name, text) }.string.bytes }
end
