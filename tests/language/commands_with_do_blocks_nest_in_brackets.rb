# A command with a `do` block may be the only argument in brackets, at any depth, but not one of several.
def twice(number) = yield(number) * 2

[
  "[twice 1 do it end]",
  "Integer(twice 1 do Integer(twice 2 do it end) end)",
  "Array( # note\n  twice 3 do __LINE__ end.succ # note\n) + [__LINE__]",
  "String(twice <<~TEXT do it.chomp end) + String(twice 'b' do it end)\n  a\nTEXT\n",
  "[0, 5, 9][twice 1 do it end]",
  "Array(twice 1 do it end, 2)",
  "Array(twice 1 do it end; 2)",
  "Array(twice 1 do it end if true)",
  "Array(twice 1 do it)"
].each do |code|
  p eval(code)
rescue SyntaxError
  puts "refused"
end
