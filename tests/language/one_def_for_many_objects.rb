# A def that gives many objects a method keeps each one's super, name and refinements apart.
module Loud
  refine(String) { def size = :refined }
end

def equip(object)
  def object.to_s = "<#{super} #{__method__} #{@mark.inspect} #{"ab".size}>"
  object
end

things = Array.new(3000) { equip(it.even? ? [it] : { it => 1 }) }
things.last.instance_variable_set(:@mark, 1)
p things.map(&:to_s).last(3), things.last(2).map { it.method(:to_s).owner == it.singleton_class }

made = 2.times.map { Object.new.tap { |object| def object.size = "ab".size } }
using Loud
p made.map(&:size), "ab".size
