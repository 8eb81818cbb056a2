# Typed data is shareable only if its type says so, and only with all that it marks.
require_relative "../support/extension"
require_extension "sharing.c"

p Ractor.shareable?(Wrapper.wrap(1, false).freeze)
begin
  Ractor.make_shareable(Wrapper.wrap(1, false))
rescue Ractor::Error => error
  p error.class
end

text = +"text"
p Ractor.shareable?(Wrapper.wrap(1, true).freeze), Ractor.shareable?(Wrapper.wrap(text, true).freeze)
p Ractor.shareable?(Ractor.make_shareable(Wrapper.wrap(text, true))), text.frozen?

# Other Ractors may call only the methods that were declared safe.
Warning[:experimental] = false
def wrap_many(name) = Array.new(3000) { Wrapper.send(name, "text #{it}", false) }.sum { it.contents.size }
p wrap_many(:wrap), Ractor.new { wrap_many(:wrap) rescue $! }.value
others = Array.new(3) { Ractor.new(Ractor.make_shareable(Wrapper.wrap(text, true))) { [it.contents, wrap_many(:wrap_anywhere)] } }
p wrap_many(:wrap_anywhere), others.map(&:value)
