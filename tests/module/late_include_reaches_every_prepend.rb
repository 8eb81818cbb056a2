# What a module includes late reaches those that have it already, the latest first.
def ancestry(first_is_parent, mix)
  parent = Class.new
  child, shared, late = Class.new(parent), Module.new, Module.new
  (first_is_parent ? [parent, child] : [child, parent]).each { |holder| holder.send(mix, shared) }
  shared.include(late)
  names = { parent => :parent, child => :child, shared => :shared, late => :late }
  child.ancestors.filter_map(&names)
end

[true, false].product(%i[prepend include]) { |arguments| p ancestry(*arguments) }
