# A method is found, and its redefinition noticed, after a collection has dropped the lookups that nothing kept.
names = Array.new(40) { :"step#{it}" }
Parent = Class.new { names.each { |name| define_method(name) { name } } }
Child = Class.new(Parent)
def first_step(object) = object.step0

child = Child.new
p names.map { child.send(it) } == names, first_step(child)
GC.start
p names.map { child.send(it) } == names
GC.start
names.each_slice(2) { |name, _| Parent.define_method(name) { :changed } }
names.last(5).each { Parent.remove_method(it) }
p names.map { child.respond_to?(it) && child.send(it) }.last(8), first_step(child)
