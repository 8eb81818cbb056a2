# A method notices when its block, or a conversion, changes what it is working through.
require_relative "../support/attempt"
text = +"a,b,c"
attempt { text.split(",") { text << "!" } }
text = +"a\xFFb"
attempt { text.scrub { text.clear } }
template = +"CC"
emptier = Object.new.tap { it.define_singleton_method(:to_int) { template.clear.size } }
attempt { [emptier, 2].pack(template) }
counts = { a: 1 }
attempt { counts.update({ a: 2 }) { counts.rehash } }
attempt { counts.update({ a: 2 }) { |_, old, new| old + new }.update(b: 1) }
deck = [*1..50]
thief = Object.new.tap { it.define_singleton_method(:rand) { |limit| deck.clear.size + limit - 1 } }
attempt { deck.sample(3, random: thief) }
attempt { [1, 2].shuffle(random: Object.new) }
