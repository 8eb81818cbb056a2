# Steps reach their limit without piling up rounding errors.
require_relative "../support/attempt"
attempt { [1.step(10, 4).to_a, 10.step(1, -4).to_a, 1.0.step(2.0, 0.1).to_a, 1.step(by: 2).first(3), 1.step(to: 2, by: 0.5).to_a, 1r.step(2, 1 / 2r).to_a] }
attempt { [1.step(10, 3), 1.step(by: 2, to: 5), (1..10).step(3), (1...).%(2), 1.step(10, 3).size, 1.step(10, 4).last(2), (1.0...2.0).step(0.25).size] }
attempt { [(1...10).step(3).to_a, (1.0...5.6).step(1.5).to_a, ("a".."e").step(2).to_a, ("a".."aaa").step("a").to_a, (10..1).step(-3).to_a] }
attempt { [3.times.to_a, 1.upto(3).to_a, 3.downto(1).size, 1.upto(2.5).to_a, (2**62 - 1).upto(2**62).to_a] }
attempt { 1.step(5, 0) { break } }
attempt { (..1).step(1) { break } }
attempt { 1.upto("a") { break } }
