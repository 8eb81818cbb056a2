# Random calls of String's methods, in several encodings, give CRuby's results.
# Arguments: a seed and a count, to try more.
$VERBOSE = nil
random = Random.new(Integer(ARGV[0] || 1))
pick = ->(choices) { choices.sample(random:) }
pieces = ["a", "a", "b", "Z", "z", "9", "0", " ", " ", "\n", "\r\n", "\0", "-", "^", "\\", ".", "é", "ß", "あ", "\xE3", "\xFF"]
encodings = %w[UTF-8 UTF-8 UTF-8 UTF-8 UTF-8 BINARY US-ASCII ISO-8859-1]
text = ->(most) { Array.new(random.rand(0..most)) { pick.(pieces) }.join.force_encoding(pick.(encodings)).scrub("") }
makers = {
  s: -> { text.(2) }, t: -> { text.(4) }, i: -> { random.rand(-5..6) },
  g: -> { Range.new(pick.([nil, *-4..4]), pick.([nil, *-4..4]), pick.([true, false])) },
  r: -> { pick.([/a/, /\s*/, //, /(.)(b)?/m, /\b/, /é|$/, /[^a]/i, /(?<x>\d)/]) }, u: -> { pick.(["<\\0>", "\\1\\\\", "\\`\\'", "é", ""]) }
}
calls = %w[
  +:s *:i <=>:t ==:t <<:s <<:i []:i []:ii []:g []:s []:r []:ri []=:is []=:iis []=:gs []=:ss []=:rs b byteindex:si byterindex:ri
  byteslice:ii byteslice:g bytesplice:iis capitalize casecmp:t casecmp?:t center:is chars chomp chomp!:s chop chr codepoints
  concat:ss count:t delete:t delete_prefix:s delete_suffix!:s downcase! dump end_with?:s grapheme_clusters gsub:ru gsub:su
  gsub!:rs hex include?:s index:si index:ri insert:is inspect lines lines:s ljust:is lstrip lstrip!:s match:r match?:ri oct ord
  partition:s partition:r prepend:s reverse rindex:si rindex:r rpartition:r rpartition:s rstrip scan:r scan:s scrub scrub:s
  slice!:ii slice!:r split split:s split:ri split:si squeeze squeeze!:t start_with?:s start_with?:r strip! sub:ru sub!:ss succ
  swapcase to_f to_i to_sym tr:tt tr!:ss tr_s!:tt upcase
]
describe = lambda do |value|
  case value
  when String, Symbol then "#{value.to_s.dump}#{value.encoding.name[0, 2]}#{"!" unless value.to_s.valid_encoding?}"
  when Array, MatchData then "[#{value.to_a.map(&describe).join(" ")}]"
  else value.inspect
  end
end
Integer(ARGV[1] || 400).times do
  name, _, kinds = pick.(calls).partition(":")
  receiver = text.(6)
  arguments = kinds.chars.map { makers[it.to_sym].call }
  print "#{name} #{describe.([receiver, *arguments])} "
  puts describe.([receiver.public_send(name, *arguments), receiver])
rescue StandardError => e
  puts e.class
end
