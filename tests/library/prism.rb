# Prism parses and lexes source into the library's own objects.
require "prism"
require "stringio"

SOURCE = <<~'RUBY'
  # frozen_string_literal: true
  class Café < Base # note
    def size(a, b = 1, *c, d:, **e, &f) = super { |x| 12345678901234567890123 + 1.5r }
    while a do :b end
    case { a: 1.5 }; in { a: Float => n } if n then `ls`; %W[a#{1} b] end
  end
  __END__
  data
RUBY

result = Prism.parse(SOURCE)
puts result.value.inspect
p result.comments.map(&:slice), result.magic_comments.map { [it.key, it.value] }, result.data_loc.slice
p Prism.lex(SOURCE).value.map { |token, state| [token.type, token.value, state] }
p Prism.parse_lex("a + 1").value.then { |tree, tokens| [tree.type, tokens.size] }
p Prism.load(SOURCE, Prism.dump(SOURCE)).value === result.value, Prism.parse_comments(SOURCE).size

failed = Prism.parse("a = 1 +", line: 5)
p failed.errors.map { [it.type, it.location.start_line] }, failed.value.statements.body.first.value.arguments.arguments.map(&:type)
p Prism.parse("def a = (b = 1; 2)").warnings.map { [it.message, it.level] }
p Prism.parse_success?("yield"), Prism.parse_success?("yield", partial_script: true), Prism.parse_failure?("1")
p Prism.parse("a", scopes: [[:a]]).value.statements.body.first.type
p Prism.parse_success?("a(*)", scopes: [Prism.scope(forwarding: [:*])])
p Prism.parse("proc { it }", version: "3.3").value.statements.body.first.block.parameters
p Prism.parse("__FILE__", filepath: "x.rb").value.statements.body.first.filepath
p Prism.parse("1", freeze: true).value.frozen?, Prism.parse_file(__FILE__).success?
p Prism::StringQuery.new("Ab").then { [it.local?, it.constant?, it.method_name?] }

stream = StringIO.new("1\n__END__\nrest")
p Prism.parse_stream(stream).success?, stream.read

[-> { Prism.parse(1) }, -> { Prism.parse("", version: "1.9") }, -> { Prism.parse("", scopes: [1]) }].each do |bad|
  bad.call
rescue TypeError, ArgumentError => e
  p e
end
