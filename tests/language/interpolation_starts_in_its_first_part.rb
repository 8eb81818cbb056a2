# An interpolation that starts with `#{}`, and has more, takes its encoding from its parts and not from its source.
require_relative "../support/attempt"

def forms(first, second)
  ["#{first}", "#{first}x", "x#{first}", "#{first}#{second}", "#{first}" "#{second}", "#{first}#{second}" "x", <<~TEXT]
    #{first}
  TEXT
end

def joined(first, second) = "#{first}#{second}"

ascii, latin, wide = %w[US-ASCII ISO-8859-1 UTF-16LE].map { "a".encode(it) }
parts = [1, :a, nil, ascii, "a".b, latin, "é", "é" * 600, "a".b * 2000]
parts.product(parts) { |first, second| puts forms(first, second).map(&:encoding).map(&:name).join(" ") }
[1, ascii, wide, wide[0, 0], "\xff".b, "é"].repeated_permutation(2) { |pair| attempt { joined(*pair).then { [it.b, it.encoding] } } }
p Array.new(300) { joined(it, it.even? ? latin : it).encoding }.uniq
