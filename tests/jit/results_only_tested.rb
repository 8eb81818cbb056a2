# Where only a result's truth is read, compiled code lets a native method skip making it.
require "strscan"
def skip(scanner) = scanner.scan(/a+/)

def tested(text)
  scanner = StringScanner.new(text)
  first = skip(scanner) ? 1 : 0
  scanner.scan(/(b)(x)?/)
  [first, scanner[1] ? 1 : 0, scanner[2] ? 1 : 0, scanner.pos, text[1, 1] ? 1 : 0, text["b"] ? 1 : 0, text[/c/] ? $~[0] : 0]
end

def read(text)
  scanner = StringScanner.new(text)
  [skip(scanner) || "none", (found = scanner.scan(/b/)) ? found : nil, text[0, 1] && text[1, 1], text[5] || text[0]]
end

def through_binding(text)
  found = text[0, 2]
  return binding.local_variable_get(:found) if found
end

def matched(text) = /(?<letter>b)/.match(text) ? [$~.class, $~[:letter], $`, $1] : $~

texts = ["aabc", "b", "", "abx"]
%i[tested read through_binding matched].each { |name| p Array.new(20_000) { send(name, texts[_1 % 4]) }.tally }

class Subject
  def to_str = "abc"[1, 1].then { $inner = _1 }
end
def nested(text) = text.include?(Subject.new) && /b/.match(Subject.new) ? 1 : 0
p Array.new(20_000) { nested("abc") }.uniq, $inner
