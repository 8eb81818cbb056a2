# Ripper gives tokens with their states, trees and events, and lexes code that is not complete.
require "ripper"

SOURCE = <<~'RUBY'
  def greet(name, times: 2) # loud
    puts <<~TEXT * times, /a#{1}b/i, %w[x
      Hello,
        #{name}!
    TEXT
    y], ?c, \
      :sym, $1
  end
RUBY

Ripper.lex(SOURCE).each { p it.first(3) }
p Ripper.lex("def m(a) = a&.b { |c| @d }").reject { it[1] == :on_sp }.map { it.last.to_s }
p Ripper.tokenize(SOURCE).join == SOURCE, Ripper.tokenize("1\n=begin\na\n=end\n__END__\nrest")
p Ripper.sexp("a, b = <<~T, -1\n  x\nT\nb.c(*a) { _1 } if a"), Ripper.sexp_raw("[1]"), Ripper.sexp("1 +")
p Ripper.slice("def m(a) nil end", "ident"), Ripper.parse("1")

["def a(", "\"a\#{b", "if a\n  [1,", "<<A\nb\n", "1 ) 2"].each do |code|
  lexer = Ripper::Lexer.new(code)
  p [lexer.scan.reject(&:message).map(&:tok), lexer.error?]
end

class Definitions < Ripper
  def found = @found ||= []
  def on_ident(name) = [name, lineno, column].tap { found << name }
  def on_def(name, _, _) = found << [:def, name]
  def on_magic_comment(name, value) = found << [name, value]
  def on_parse_error(_) = found << :error
end
p Definitions.new("# frozen-string-literal: true\ndef a(b) = c", "x.rb", 10).tap(&:parse).then { [it.found, it.filename, it.lineno] }
p Definitions.new("1 + )").tap(&:parse).then { [it.found, it.error?] }

class Shouting < Ripper::Filter
  def on_default(_, text, output) = output << text
  def on_kw(text, output) = output << text.upcase
end
puts Shouting.new("if a then b end # if").parse(+"")
p Ripper.lex("\xEF\xBB\xBFa b"), Ripper::Lexer.new("\\\0").scan.class
