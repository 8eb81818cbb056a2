# While collection is disabled, each_object collects nothing, so it finds the objects that have died.
Scrap = Struct.new(:text)
GC.disable
count = GC.count
5.times { |index| Scrap.new("scrap #{index}").object_id }
found = ObjectSpace.each_object(Scrap).to_a
p GC.count - count
GC.enable
GC.start
p found.map(&:text).sort
