# A hot method has its own `$~` and `$_`, by whatever name it reads them.
require "English"
require "stringio"
class Regexp; class << self; alias latest last_match; end; end
def info(text) = (text =~ /(b)/; $LAST_MATCH_INFO[1])
def seldom(text, round) = (text =~ /b/; round < 80 ? "b" : $MATCH)
def in_block(text) = (text =~ /b/; [1].map { $PREMATCH })
def line(io) = (io.gets; $LAST_READ_LINE)
def aliased(text) = (text =~ /(b)/; Regexp.latest(1))
def sent(text, name) = (text =~ /(b)/; Regexp.send(name, 1))
name = "LAST_MATCH".downcase
p Array.new(100) { [info("abc"), seldom("abc", _1), in_block("abc"), line(StringIO.new("a\n")), aliased("abc"), sent("abc", name)] }.uniq
