# A deeply nested script can be made a binary on a fiber's small stack. (modes: interpreted)
# CRuby, which records the output, is not asked to go as deep.
depth = defined?(Boule) ? 1500 : 10
iseq = RubyVM::InstructionSequence.compile("#{"proc { " * depth}1#{" }" * depth}")
binary = Fiber.new { iseq.to_binary }.resume
result = RubyVM::InstructionSequence.load_from_binary(binary).eval
depth.times { result = result.call }
p result
