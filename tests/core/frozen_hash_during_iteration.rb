# A frozen Hash that is being iterated refuses a change for being frozen.
table = { a: 1 }.freeze
[[:rehash], [:store, :b, 2], [:replace, {}], [:compare_by_identity], [:shift]].each do |change|
  table.each { table.send(*change) }
rescue => e
  p [change.first, e.class]
end
