# Events, their places and syntax errors are libyaml's, for documents that are whole or damaged.
require "psych"
require "stringio"

class Recorder < Psych::Handler
  attr_reader :log, :parser

  def initialize = (super; @log = []; @parser = Psych::Parser.new(self))

  [*Psych::Handler::EVENTS, :event_location].each do |name|
    define_method(name) { |*arguments| @log << [name, *arguments, parser.mark.line, parser.mark.column] }
  end
end

RANDOM = Random.new(Integer(ARGV[0] || 1))
def pick(list) = list[RANDOM.rand(list.size)]

PIECES = [
  "a", "bc", "é", "😀", "1", " ", " ", " ", "  ", "\n", "\n", "\n", "\n  ", "\n ", "\n\n", "\r\n", "\r", "\t", "\u0085", "\u2028",
  ": ", ": ", ":", "- ", "- ", "-", "? ", "?", ",", ", ", "[", "]", "{", "}", "#", " # c", "'", "''", '"', "\\", "\\n", "\\x4",
  "\\u00e9", "\\ud800", "\\\n", "|", ">", "|+", ">-", "|2", "0", "&x", "&x ", "*x", "*", "!", "! ", "!t ", "!!str ", "!e!", "!<", "%",
  "%41", "%c3%a9", "%c3", "---", "--- ", "\n---\n", "\n...\n", "%YAML 1.1\n", "%YAML ", "2.", "%TAG !e! tag:e,\n", "%TAG ", "@", "\uFEFF"
].freeze
BAD_BYTES = ["\xFF", "\xC3", "\x01", "\xE2\x80", "\xC0\x80", "\xED\xA0\x80", "\xEF\xBF\xBE"].freeze
WHOLE = [
  "a: 1\nb:\n  - x\n  - y: [1, {k: v}, 'q']\n    z: &n !t w\nc:\n- *n\n- ? p\n  : q\n",
  "- |\n  one\n\n   two\n- >+\n  three\n  four\n\n  five\n    six\n\n- plain\n  more\n\n  last\n",
  "%YAML 1.1\n%TAG !e! tag:e,2000:\n--- !e!x\n\"a\\tb \n\n  c\\\n  d\": 'e''f\n g'\n...\n--- !<u:v> {a, ? b, c: , d: [e: f, ? g]}\n",
].freeze

def document
  return Array.new(1 + RANDOM.rand(9)) { pick(PIECES) }.join if RANDOM.rand(2) == 0

  text = pick(WHOLE).dup
  RANDOM.rand(4).times { text[RANDOM.rand(text.size), RANDOM.rand(3)] = RANDOM.rand(4) == 0 ? "" : pick(PIECES) }
  text
end

def source_for(text)
  case RANDOM.rand(24)
  when 0 then text + pick(BAD_BYTES) + "end!"
  when 1 then text.encode(pick(%w[UTF-16LE UTF-16BE]))
  when 2 then StringIO.new("\uFEFF#{text}".encode(pick(%w[UTF-8 UTF-16LE UTF-16BE])).b)
  when 3 then StringIO.new("##{"é" * (8180 + RANDOM.rand(12))}\n#{text}")
  else text
  end
end

Integer(ARGV[1] || 80).times do
  results = Array.new(25) do
    text = document
    recorder = Recorder.new
    recorder.parser.parse(source_for(text))
    [text, recorder.log]
  rescue Psych::SyntaxError => e
    [text, recorder.log << [e.message.sub("hexdecimal", "hexadecimal"), e.offset]]
  end
  ARGV[2] ? results.each { p it } : puts(results.inspect.unpack("C*").each_with_index.sum { |byte, index| byte * index })
end
