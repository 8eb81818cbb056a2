# Bytes written through RSTRING_PTR are that String's, and no other's.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "strings.c"

p letters(0), letters(5), letters(5000)[-5..], { "abc" => :found }[letters(3)]

[10, 5000].each do |length|
  original = letters(length)
  copy, tail = original.dup, original[1..]
  p original.ascii_only?
  poke(original, 1, 0xff)
  p [original[0, 3], original.ascii_only?, original.valid_encoding?, copy[0, 3], tail[0, 3]]
  p [c_length(copy), c_length(copy[2, length - 4]), pad(copy, 2000).size, copy[length - 1, 3], resize(copy, 4)]
end

3.times { p poke(+"literal", it, 42) }
p write_around_block(12) { churn }, write_around_block(5000) { GC.compact && churn }

attempt { poke("frozen".freeze, 0, 0) }
attempt { c_length("a\0b") }
attempt { c_length(1) }
text = +"locked"
attempt { locking(text) { text << "!" } }
p text << "!"
