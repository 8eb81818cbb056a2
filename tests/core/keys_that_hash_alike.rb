# Keys that are eql? find one another however their hash is arrived at, even through cycles.
Wrapper = Struct.new(:value) do
  def hash = value.hash
  def eql?(other) = value.eql?(other)
end
[[1, "a"], { a: 1 }, 1..2, Set[1], true, Object.new, 1e300, -0.0, 3r, "to".to_sym].each do |key|
  tables = [{ key => 1 }, (1..20).to_h { [it, 0] }.merge(key => 1)]
  p tables.map { it[Wrapper.new(key)] } << ([key].hash == [Wrapper.new(key)].hash)
end

minus = -0.0
large = (1..20).to_h { [it, it] }
p({ minus => 1 }[0.0], large.merge(minus => 1)[0.0], large.merge(minus => 1).merge(0.0 => 2).size)
p [0.0] - [minus], [minus] & [0.0], [0.0].eql?([minus]), { minus => 1 }.compare_by_identity[0.0], { minus => 1 }[0]

class Member
  attr_reader :friends

  def initialize = @friends = []
  def hash = { friends: Set.new(friends) }.hash
end
members = Array.new(30) { Member.new }
members.each { it.friends.concat(members) }
p members.to_h { [it, true] }.then { |table| members.all? { table[it] } }
