# `**options` that is known or has been empty is passed as keywords would be, until it is something else.
def take(*list, scale: 1, **rest) = [list, scale, rest]
def plain(*list) = list
def relay(*list, **options, &block) = take(*list, **options, &block)
def relay_plain(*list, **options) = plain(*list, **options)
def with(options) = take(1, **options)
def changed(**options) = take(**options.tap { it[:extra] = 1 })

def calls(number) = [relay(number), relay(number, 2, scale: 3), relay(other: number), relay_plain(number, key: 1),
                     relay_plain({ key: number }), with({}), changed(scale: number), take(**nil)]

p Array.new(3000) { calls(it) }.last
p with({ scale: 2, "text" => 3 }), with(nil), with(Class.new { def to_hash = { scale: 9 } }.new)
flagged = Hash.ruby2_keywords_hash({ scale: 4 })
p Array.new(3000) { relay(1, flagged) }.last
p((with(1) rescue $!.message))
