module Kernel
  def tap
    yield self
    self
  end

  def itself = self

  def then
    return to_enum(:then) { 1 } unless block_given?

    yield self
  end
  alias yield_self then
end

class << self
  def to_s = "main"
  alias inspect to_s

  private

  def include(*modules) = __top_level_module(:include).include(*modules)
  def define_method(...) = __top_level_module(:define_method).define_method(...)
  def ruby2_keywords(*names) = __top_level_module(:ruby2_keywords).__send__(:ruby2_keywords, *names)

  alias using __top_level_using
  alias public __top_level_public
  alias private __top_level_private
end
