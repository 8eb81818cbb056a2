# A Hash falls back on its default only where that is documented.
require_relative "../support/attempt"
counts = Hash.new { |hash, key| hash[key] = key * 2 }
attempt { [counts[2], counts.fetch(3, :none), counts.values_at(4), counts.dig(5), counts.to_a, counts.default, counts.default(6), Hash.new(7)[1], Hash.new(capacity: 100)] }
attempt { [{ 1 => :a, 1.0 => :b, 2**64 => :c, "k" => :d, 1e300 => :e }.values_at(1, 1.0, 2**64, "k", 1e300), {}.compare_by_identity.tap { _1[+"a"] = _1[+"a"] = 1 }.size] }
attempt { [{ a: 1, "b c": 2, "d?": 3, "e=": 4, :+ => 5, "f" => 6, nil => {} }, Hash[[[1, 2], [3]]], Hash[1, 2], Hash(nil), { a: 1 }.to_proc[:a], { a: 1, b: 2 }.shift] }
attempt { { a: 1 }.fetch("b") }
attempt { Hash.new(1) { 2 } }
attempt { Hash.new(size: 1) }
attempt { Hash[1] }
attempt { {}.default_proc = ->(_) {} }
