# Definitions that are probably mistakes get a warning.
require_relative "../support/warnings"

class Subject
  attr_reader :first, :second

  warnings { alias_method :first, :second }
  warnings { private_constant }
  def respond_to?(_name) = false
end
warnings { [Subject.new].flatten }

module Refining
  warnings { refine(String) { INSIDE = 1 } } # rubocop:disable Lint/ConstantDefinitionInBlock
end

def blockless = nil
warnings { nil.then { blockless(&it) } }
