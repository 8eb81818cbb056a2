# YAML loads and dumps as libyaml does, and a fault has its position.
require "yaml"
require "stringio"

Point = Struct.new(:x, :y)
shared = [1]
data = { "a" => [1, 2.5, nil, true, :b, "007", "é", "two\nlines"], "b" => [shared, shared], 3 => Point.new(1, 2..3), "long" => "word " * 30 }
puts text = YAML.dump(data), YAML.dump([{ a: 1 }], indentation: 4, canonical: true), YAML.to_json({ "a" => [1] })
p YAML.unsafe_load(text) == data, YAML.unsafe_load(YAML.dump(KeyError.new("gone")))
p YAML.load("\uFEFFa: 1\r\nb: [0x10, 1_000, 1e3, ~, yes]\r\n"), YAML.load(StringIO.new("- é")), YAML.load("- é".encode("UTF-16LE"))
p YAML.load("when: 2001-02-03", permitted_classes: [Date]), YAML.load_stream("--- 1\n--- 2\n")
puts YAML.parse_stream("%YAML 1.1\n%TAG ! tag:a,2000:\n--- !b &c {d: 'e'}\n").to_yaml
p YAML.parse("a:\n  - b").root.children[1].then { [_1.start_line, _1.start_column, _1.end_line] }

["a: [1\nb", "a: \xff", "a:\n\tb", "'open", "a: b: c"].each do |bad|
  YAML.load(bad, filename: "bad.yml")
rescue Psych::SyntaxError => error
  p [error.message, error.offset]
end
