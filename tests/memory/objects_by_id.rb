# `_id2ref` finds immediates and objects, and is quick enough to call in a loop.
objects = [nil, true, false, 7, -7, 1.5, :name] + Array.new(3000) { Object.new }
ids = objects.map(&:object_id)
2.times do
  p ids.zip(objects).all? { |id, object| ObjectSpace._id2ref(id).equal?(object) }
  GC.compact
end
begin
  ObjectSpace._id2ref(1 << 40)
rescue RangeError => e
  p e.message
end
