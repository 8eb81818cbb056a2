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
