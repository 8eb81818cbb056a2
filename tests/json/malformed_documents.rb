# A malformed or truncated document raises ParserError with its position.
require "json"

["", "[1,", '{"a":1,}', "[1,]", '{"a" 1}', '{"a":1,"b" 1}', "{a:1}", '{"a":1 2}', "[1 2]", "nul", "NaN", "-Infinity", "-", "01", "1.",
 "2.e3", '"abc', '"abc\\', "\"a\nb\"", '"a\u12"', '"\ud800"', '"\ud800\u0041"', '"\q"', "1 2", "[\n\n  xyz abc]", "[1,\n x]",
 "/* a", "/x", "{", '{"a"', '{"a":1', "\uFEFF{}", "[" * 101, "[#{"é" * 40}]", "[1]\0", "+1", "[" * 101 + "]" * 101].each do |text|
  p JSON.parse(text).flatten
rescue JSON::ParserError => error
  p [error.class, error.message, error.line, error.column]
end

begin
  JSON.parse('[{"a":1,"a":2}]', allow_duplicate_key: false)
rescue JSON::ParserError => error
  puts error.message
end
