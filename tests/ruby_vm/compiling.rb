# `compile` gives code that runs at the top level, under the name, line and options that it was given.
require_relative "../support/attempt"
ISeq = RubyVM::InstructionSequence

PLACE = "[__FILE__, __dir__, caller(0, 1), self, local_variables]".freeze
p ISeq.compile(PLACE).eval, ISeq.compile_prism(PLACE, "a/b.rb").eval, ISeq.new(PLACE, "f.rb", "/x/g.rb", 5).eval
p ISeq.compile("''.encoding".encode("EUC-JP")).eval
counter = ISeq.compile("count ||= 0; count += 1")
p counter.eval, counter.eval

p ISeq.compile("'a'.frozen?", nil, nil, 1, { frozen_string_literal: true }).eval
p ISeq.compile_option[:frozen_string_literal]
[true, false].each do |frozen|
  ISeq.compile_option = { frozen_string_literal: frozen, specialized_instruction: false }
  p [ISeq.compile_option[:frozen_string_literal], ISeq.compile("'a'.frozen?").eval]
end

attempt { ISeq.compile(1) }
attempt { ISeq.compile_option = 3 }
attempt { ISeq.compile_file("absent.rb") }
begin
  ISeq.compile("1 +", "bad.rb")
rescue SyntaxError => e
  p e.path, e.message.lines.first
end
