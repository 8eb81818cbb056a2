# Which blocks other Ractors may run, and what they see of their scopes.
require_relative "../support/attempt"
Warning[:experimental] = false

def steady(given, optional = 2) = (once = given ? 1 : 2; Ractor.shareable_proc { given + optional + once }.call)
def changed(given) = (given += 1; Ractor.shareable_proc { given })
def changed_later = (value = 1; Ractor.shareable_proc { value }; value = 2)
def changed_by_block = (value = 1; 2.times { value = 2 }; Ractor.shareable_proc { value })
def unshareable = (list = []; Ractor.shareable_proc { list })
def assigning = (value = 1; Ractor.shareable_proc { value = 2 })
def calling_block(&block) = Ractor.new { block.call }

attempt { steady(1) }
attempt { changed(1) }
%i[changed_later changed_by_block unshareable assigning].each { |name| attempt { send(name) } }
Thread.report_on_exception = false
p((calling_block { :reached }.value rescue :refused))
attempt { Ractor.shareable_proc {}.binding }
attempt { Ractor.shareable_lambda(self: []) {} }
attempt { Ractor.shareable_lambda(self: 3) { self + it }.then { [it.lambda?, it.frozen?, Ractor.new(it) { it.(4) }.value] } }

outer = 42
p Ractor.new { [binding.local_variables, begin; eval("outer"); rescue SyntaxError => e; e.message[/can not.*/]; end] }.value, outer

class Holder
  define_method(:plain) { 1 }
  define_method(:shared, Ractor.shareable_proc { 2 })
  def both = [shared, (plain rescue $!.message)]
end
2.times do
  p Array.new(3000) { Holder.new.both }.uniq
  p Ractor.new { Array.new(3000) { Holder.new.both }.uniq }.value
end
