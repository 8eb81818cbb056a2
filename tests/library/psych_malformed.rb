# Damaged YAML, and YAML as other programs save it, gives CRuby's value or CRuby's error with its position.
# Arguments: a seed and a count, to try more.
require "stringio"
require "yaml"

def show
  p yield
rescue Psych::SyntaxError => e
  p [e.message, e.line, e.column, e.offset]
rescue Psych::Exception => e
  p e.class
end

document = "---\nname: &n é\nlist:\n  - [1, 0x1F, 1_000, ~]\n  - {a: *n, 'b': \"c\\n\"}\ntext: |\n  two\n  lines\n"
load = ->(source) { show { YAML.safe_load(source, aliases: true) } }
load.("\uFEFF#{document}")
load.(document.gsub("\n", "\r\n"))
load.(document.gsub("\n", "\r"))
%w[UTF-16LE UTF-16BE UTF-32LE ISO-8859-1].each { load.(document.encode(it)) }
load.(document.encode("UTF-16").b)
load.("\uFEFFa: 1".b)
load.(StringIO.new(document.encode("UTF-16").b))
load.(document.encode("ISO-8859-1").force_encoding("UTF-8"))
load.(StringIO.new(document.encode("UTF-16LE")))
load.(StringIO.new(document.encode("ISO-8859-1")))

random = Random.new(Integer(ARGV[0] || 1))
pieces = ["", "\t", " ", "\n", ":", "- ", "[", "}", "\"", "'", "&", "*", "!", "%", "#", "|", ">", "\\", "?", "\x01", "...\n"]
Integer(ARGV[1] || 40).times do
  text = document.dup
  text[random.rand(text.size), random.rand(3)] = pieces.sample(random:)
  load.(random.rand(5) == 0 ? text[0, random.rand(text.size)] : text)
end
puts YAML.dump(["é".encode("ISO-8859-1"), "\xFF".b, "😀", "a\r\nb", "long " * 30, { nil => 1.0 }])
