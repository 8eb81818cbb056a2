# JSON.parse reads each kind of value, and takes its options.
require "json"

p JSON.parse(%({"a": [1, -2, 3.5e2, 12345678901234567890123, true, false, null], "b": {"c": "é\\n\\u00e9\\ud83d\\ude00\\/"}}))
p JSON.parse("/* one */ [1, // two\r\n 2]"), JSON.parse("[1,]", allow_trailing_comma: true)
p JSON.parse(%({"a": {"b": 1}}), symbolize_names: true), JSON.parse("[NaN, -Infinity]", allow_nan: true)
p JSON.parse(%([{"a": "b"}]), freeze: true).then { [_1, _1[0], _1[0]["a"]].map(&:frozen?) }
p JSON.parse("[1.10, 2]", decimal_class: String), JSON.parse(%("é").encode("ISO-8859-1")), JSON.parse(%("é").b)
p JSON.load(%({"a": [1, "x"]}), ->(value) { GC.start; String === value ? value.upcase : value })
p JSON.parse(%({"a": 1, "b": [2], "a": 3})), JSON.parse("[" * 200 + "]" * 200, max_nesting: false).flatten
p JSON.parse(%({"a": 1}), object_class: Class.new(Hash)).to_a, JSON::Parser.new("[1]").parse
