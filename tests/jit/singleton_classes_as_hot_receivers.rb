# A hot site tells a class from the singleton classes of its instances, which find the same class methods.
class Thing; def self.kind = :thing; end
def describe(receiver) = [receiver.kind, receiver.singleton_class?, (receiver.new.class rescue $!.class)]
30_000.times { describe(Thing) }
p describe(Thing), describe(Thing.new.singleton_class)
def owner(meta) = meta.attached_object
things = Array.new(3) { Thing.new }
p 30_000.times.all? { |i| owner(things[i % 3].singleton_class).equal?(things[i % 3]) }
