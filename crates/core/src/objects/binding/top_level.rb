TOPLEVEL_BINDING = binding.__become_top_level

class Binding
  def irb(...)
    require "irb"
    irb(...)
  end
end
