# A refinement is found only by code after `using`, however the call is made and however hot it gets.
module Shout
  refine String do
    def shout = "#{upcase}#{1.bangs}"
    def size = super * 2
  end

  refine Integer do
    def bangs = "!" * self
    def +(other) = super(other) * 10
    def to_s = "number"
  end

  refine(Comparable) { def between?(*) = :refined }
  refine(NilClass) { def ! = :negated }
end

def unrefined(n) = ["ab".size, n + 1, "#{n}", !nil, "a".respond_to?(:shout)]
3.times { unrefined(it) }

using Shout

def refined(n) = ["ab".size, n + 1, "#{n}", !nil, "a".respond_to?(:shout)]
def indirect = ["a".send(:shout), "b".public_send(:shout), %w[c].map(&:shout), "d".method(:shout).call, eval("'e'.shout")]
3.times do |n|
  p unrefined(n), refined(n), indirect
end
p 1.between?(0, 2), Module.used_modules, Module.used_refinements.map { it.target.name }.sort, Shout.refinements.first

module Shout
  refine(String) { def whisper = downcase }
  refine(Symbol) { def whisper = :unseen }
end
p "A".whisper, :a.respond_to?(:whisper)

module Helpers
  def twice = [once, once]
  def once = first
end
Imported = Module.new { refine(Array) { import_methods Helpers } }

in_module = ->(refinements) { Module.new { using refinements; break([7].twice rescue $!.class) } }
p [Imported, Module.new, Imported].map(&in_module)

def too_late = Module.new.send(:using, Imported)
begin
  too_late
rescue RuntimeError => e
  puts e.message
end
