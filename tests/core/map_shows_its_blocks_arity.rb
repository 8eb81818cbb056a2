# The block that Enumerable#map gives to `each` has the arity of its own, so a Hash behind it yields two values to a lambda.
require_relative "../support/attempt"

class Arities
  include Enumerable
  def each(&block) = throw(:arity, block.arity)
end

class Wrapper
  include Enumerable
  def initialize(inner) = @inner = inner
  def each(&) = @inner.each(&)
end

def swap(key, value) = [value, key]

blocks = [proc {}, proc { |a| }, proc { |a, b| }, proc { |*a| }, proc { |a, *b| }, ->(a, b) {}, :to_s.to_proc, method(:swap).to_proc]
p blocks.map { |block| catch(:arity) { Arities.new.map(&block) } }
p Array.new(300) { catch(:arity) { Arities.new.map { |a, b, c| } } }.uniq

table = Wrapper.new({ a: 1 })
p Array.new(300) { [table.map(&method(:swap)), table.map { |pair| pair }, table.map(&->(pair) { pair })] }.uniq
attempt { table.map(&->(a, b, c) {}) }
attempt { Wrapper.new([[:a, 1]]).map(&method(:swap)) }
