# Damaged JSON, and JSON as other programs save it, gives CRuby's value or CRuby's error with its position.
# Arguments: a seed and a count, to try more.
require "json"

def show
  p yield
rescue JSON::JSONError, EncodingError => e
  puts "#{e.class}: #{e.message.inspect}"
end

document = %({"a": [1, -2.5e3, true, null],\n "é\\n\\u00e9\\ud83d\\ude00": {"b": "text"}, /* c */ "n": 12345678901234567890})
show { JSON.parse("\uFEFF#{document}") }
show { JSON.parse(document.gsub("\n", "\r\n")) }
%w[UTF-16LE UTF-32BE ISO-8859-1].each { |name| show { JSON.parse(document.encode(name)) } }
show { JSON.parse(document.encode("ISO-8859-1").force_encoding("UTF-8")) }
show { JSON.parse(document.encode("UTF-16").b) }
show { JSON.parse("#{"[" * 101}1#{"]" * 101}") }
show { JSON.parse("[[]]", max_nesting: 1) }
show { JSON.generate([].tap { it << it }) }

random = Random.new(Integer(ARGV[0] || 1))
pieces = ["", "", "\"", "\\", ",", ":", "[", "]", "{", "}", "\n", "-", "0", ".", "e", "/", "NaN", "\\u", "\\ud800", "\t", "\0", "é"]
Integer(ARGV[1] || 120).times do
  text = document.dup
  text[random.rand(text.size), random.rand(3)] = pieces.sample(random:)
  text = text[0, random.rand(text.size)] if random.rand(5) == 0
  show { JSON.parse(text) }
end
puts JSON.generate([0.1, 1e-9, 1.5e-10, 1e15, 1.5e15, 1_000_000_000_000_000.5, -0.0])
