# An interpolated part with characters or escapes beyond ASCII ties the Regexp to that part's encoding.
bytes = /[\x80-\xBF]/n
japanese = /\xA4\xA2/e
[
  -> { /#{bytes}+/ }, -> { /a#{Regexp.union(/b/, bytes)}/ }, -> { /#{japanese}/ }, -> { /#{japanese}/n },
  -> { /#{"a".b}/ }, -> { /#{"\\200".b}/ }, -> { /#{"\\\\x80".b}/ }, -> { /#{"\\xE3\\x81\\x82"}#{1}/ },
  -> { /#{japanese}#{bytes}/ }, -> { /é#{bytes}/ }, -> { /#{1}/e }, -> { /\x80#{1}/n }
].each do |make|
  p make.call, make.call.encoding
rescue RegexpError => e
  puts e.message
end
