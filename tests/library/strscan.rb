# StringScanner matches at a position that it keeps, and survives changes to its String.
require "strscan"

scanner = StringScanner.new(+"été = -0x1F + 12;\nnext")
p scanner.scan(/\d/), scanner.check(/(?<word>[[:alpha:]]+)(?<digit>\d)?/), scanner.named_captures, scanner.captures
p scanner[:word], scanner[-1], scanner.values_at(0, 5), scanner.size, scanner.skip(/\S+/), scanner.charpos, scanner
p scanner.scan_until("= "), scanner.pre_match, scanner.matched, scanner.post_match, scanner.scan_integer(base: 16)
p scanner.exist?(/\d/), scanner.skip(" + "), scanner.scan_integer, scanner.unscan.pos, scanner.peek(3), scanner.scan_byte
p scanner.skip_until(/\n/), scanner.bol?, scanner.getch, scanner.match?(/^e/), scanner.rest, scanner.rest_size
p (scanner << "!").scan_full(/.*/, false, true), scanner.terminate.eos?, scanner.getch, scanner.matched?, scanner
p [true, false].map { StringScanner.new("ab", fixed_anchor: it).tap(&:getch).then { |s| [s.check(/\Ab/), s.check(/(?<=a)b/)] } }

scanner.pos = 1
p scanner.get_byte, scanner.scan(/.+/)
scanner.string.clear
p scanner.matched, scanner.rest, scanner.scan(//), scanner.eos?, scanner.peek(1)
[-> { scanner.unscan }, -> { scanner.pos = 1 }, -> { scanner.reset.scan(1) }, -> { scanner.reset.tap { it.scan(//) }[:x] }].each do |attempt|
  attempt.call
rescue StringScanner::Error, RangeError, TypeError, IndexError => e
  p e
end
