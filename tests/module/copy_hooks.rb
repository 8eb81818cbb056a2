# Copying a module or class calls the hooks of its singleton class, on a copy that is already complete.
module Hooks
  def initialize_dup(original) = (p [:dup, instance_methods(false), constants]; super)
  def initialize_clone(original, **options) = (p [:clone, options]; super)
  def initialize_copy(original) = (p [:copy, @setting]; super)
end
[Class.new, Module.new].each do |original|
  original.extend(Hooks).const_set(:LIMIT, 1)
  original.define_method(:work) { 1 }
  original.instance_variable_set(:@setting, 2)
  p original.dup.frozen?, original.clone.frozen?, original.clone(freeze: true).frozen?
end
[BasicObject, Object.new.singleton_class].each do |original|
  original.dup
rescue TypeError => e
  p e.message
end
