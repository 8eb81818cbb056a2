# What weak maps refuse, what a walk hides, and which finalizers are warned of.
$stderr = $stdout
[1, 1.5, 1e300, 2**70, :name, nil].each do |key|
  ObjectSpace::WeakKeyMap.new[key] = 1
rescue ArgumentError => e
  puts e.message
end
p ObjectSpace::WeakMap.new.each.size

seen = Class.new.singleton_class
p(ObjectSpace.each_object(Class).select { |other| other.singleton_class? && other.attached_object == seen })
p ObjectSpace.each_object(Class).include?(seen)

Object.new.instance_eval { ObjectSpace.define_finalizer(self) { nil } }
