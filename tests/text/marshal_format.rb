# Marshal writes CRuby's bytes for encodings, exceptions and Sets, and reads what only CRuby writes.
class Été; end

failure = begin
  raise KeyError.new("no key", key: 1, receiver: {}), cause: ArgumentError.new("why")
rescue KeyError => e
  e
end
noted = Time.utc(2000).tap { it.instance_variable_set(:@note, 1) }
[%w[a b].map { it.encode("EUC-JP") }, "a".encode("UTF-16LE").to_sym, Été, Set[1, 2], SystemExit.new(2, "bye"), noted].each do |value|
  p Marshal.dump(value), Marshal.load(Marshal.dump(value)) == value
end
copy = Marshal.load(Marshal.dump(failure))
p copy, copy.key, copy.receiver, copy.cause, copy.backtrace == failure.backtrace
p Marshal.load(Marshal.dump(noted)).instance_variables
error = Marshal.load("\x04\bo:\x0ENameError\b:\tmesgIu:\x17NameError::message\tgone\x06:\x06EF:\abt0:\tname:\bFoo")
p error.message, error.name
p Marshal.load(Marshal.dump(%w[a a]), freeze: true).then { it[0].equal?(it[1]) }
p ["text", nil].pack("pP").then { [it.size, it.unpack("pP"), it.unpack1("P2")] }
