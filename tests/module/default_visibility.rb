# A bare `private` or `module_function` governs the rest of its own body only.
def top = 1
module Tools
  def open = 1
  private
  attr_reader :hidden
  define_method(:made) { 1 }
  module_function
  def shared = 1
end
module Tools
  def later = 1
  def initialize_copy(_) = 1
end
p Object.private_method_defined?(:top), Tools.instance_methods.sort, Tools.private_instance_methods.sort
p Tools.singleton_methods
