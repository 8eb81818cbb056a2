# Under `keep_script_lines`, every unit of a source has all of its lines.
ISeq = RubyVM::InstructionSequence

p RubyVM.keep_script_lines, ISeq.compile("1").script_lines
RubyVM.keep_script_lines = true
eval("def kept\n  proc { 'é' }\nend")
p RubyVM.keep_script_lines, ISeq.load_from_binary(ISeq.compile("1").to_binary).script_lines
RubyVM.keep_script_lines = false
p ISeq.of(method(:kept)).script_lines, ISeq.of(kept).script_lines, ISeq.of(eval("proc {}")).script_lines
