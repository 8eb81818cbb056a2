# A callback may resize the collection that called it.
require_relative "../support/attempt"
def during(list = [1, 2, 3, 4]) = [yield(list), list]
def shrinking(list, index) = Object.new.tap { |it| it.define_singleton_method(:to_int) { list.clear && index } }
attempt { [during { |list| list.map { list.pop } }, during { |list| list.reverse_each { list.clear } }, during { |list| list.fill { list.clear && 0 } }] }
attempt { [during { |list| list.sort { |left, right| list.clear && left <=> right } }, during { |list| list.select! { list.pop.odd? } }, during { |list| list.product([1]) { list.clear } }] }
attempt { [during { _1[shrinking(_1, 2)] }, during { _1[shrinking(_1, 0), 3] }, during { _1.first(shrinking(_1, 2)) }, during { _1[1..2] = _1 }, during { _1.slice!(shrinking(_1, 1), 2) }] }
attempt { during({ a: 1, b: 2 }) { |hash| hash.each { hash.delete(:b) } } }
attempt { during({ a: 1, b: 2 }) { |hash| hash.each_key { hash.clear } } }
attempt { during({ a: 1 }) { |hash| hash.each { hash[:b] = 1 } } }
attempt { during({ a: 1 }) { |hash| hash.each { hash.rehash } } }
attempt { during({ a: 1 }) { |hash| hash.each { break } || (hash[:b] = 2) } }
