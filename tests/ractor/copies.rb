# What is sent is copied whole, or moved, or refused.
require_relative "../support/attempt"
%w[date stringio].each { require it }
Warning[:experimental] = false

def round_trip(value, move: false) = Ractor.new { Ractor.receive }.send(value, move:).value

class Noted
  attr_reader :parts
  def initialize = @parts = [+"part"]
  def initialize_copy(_) = @parts += [:copied]
end

key = [+"key"]
loop_back = [].tap { it << it }
copy = round_trip([{ key => key }, { key => 1 }.compare_by_identity, loop_back, "a".dup.freeze])
p copy, copy[0][["key"]].equal?(copy[0].keys[0]), copy[1].compare_by_identity?, copy[2][0].equal?(copy[2]), copy[3].frozen?
p copy[0].keys[0].equal?(key)
p round_trip(Noted.new).parts, round_trip(Noted.new, move: true).parts
p round_trip(Object.new.tap { def it.own = :own }).own
p round_trip([Time.utc(2020), Date.new(2020), Regexp.new("a"), /(b)/.match("ab"), 2**80, 1r, (+"a")..(+"b")])
p round_trip(Array.new(3000).inject { |inner, _| [inner, Noted.new] }).flatten.size

[proc {}, Thread.current, [1].each, StringIO.new, Hash.new { 1 }].each { |value| attempt { round_trip([value]) } }
kept = [+"kept", Time.now]
attempt { round_trip(kept, move: true) }

moved = [+"text"]
p round_trip(moved, move: true)
attempt { moved.size }

# A stream that is moved takes what it has read ahead with it.
reader, writer = IO.pipe
writer.write("one\ntwo\n")
p reader.gets, Ractor.new { Ractor.receive.gets }.send(reader, move: true).value
attempt { reader.gets }
