# An error's description marks the failing expression and then suggests a spelling, also from code that is hot.
def describe
  yield
rescue StandardError, ScriptError => e
  puts e.detailed_message(highlight: false)
end

def pair(left, right) = [left, right]
def length_of(text, is_last) = is_last ? text.lenght : text.length
def double(amount, is_last) = [1].sum { |factor| is_last ? amuont * factor : amount }

describe { 1 + nil }
describe { 3000.times { length_of("text", it == 2999) } }
describe { 3000.times { double(it, it == 2999) } }
describe { pair(1) }
describe { Process::Stauts.new }
describe { { colour: 1 }.fetch(:color) }
p NameError.ancestors.first(3)
