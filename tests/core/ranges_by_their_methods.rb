# Whatever has `begin`, `end` and `exclude_end?` selects as a Range does, and a Range's own ends may be unusual.
require_relative "../support/attempt"
Span = Struct.new(:begin, :end, :exclude_end?)
span = Span.new(1, 3, true)
letters = %w[a b c d]
p letters[span], letters.values_at(span), letters.dup.fill(0, span), letters.dup.slice!(span)
p letters.dup.tap { it[span] = :x }, "aéio"[span], "abcd".byteslice(span), "abcd".dup.tap { it[span] = "" }
p 0b1110[span], 9.clamp(Span.new(1, 3, false)), rand(Span.new(4, 4, false)), /(a)(b)(c)/.match("abc")[span]
p Span.new(7, 8, 9).values_at(span)
attempt { letters.dup[Span.new(-9, 0, false)] = 1 }
Ends = Struct.new(:begin, :end)
attempt { letters[Ends.new(0, 1)] }
attempt { 1.clamp(nil) }
attempt { 1[2..Float::INFINITY] }

Word = Struct.new(:to_str) { def <=>(other) = to_str <=> other }
p (Word.new("x").."z").to_a, (Word.new("8")..).first(3), (..5).last(2), (...5).last(2)
p (2..).step(1i).first(2), (..5).step(2).first, (1..3).step(2).first(2**62)
p [1..2, "a".."b", :a..].map { it.to_s.encoding }

Knot = Class.new(Range) { def <=>(_other) = 0 }
tied = [1, 1, 2].map { |last| Knot.allocate.tap { it.send(:initialize, it, last) } }
p tied[0] == tied[1], tied[0].eql?(tied[1]), tied[0] == tied[2]
