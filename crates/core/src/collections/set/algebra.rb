# Combining, comparing and dividing Sets.
class Set
  def |(other) = dup.merge(other)
  alias + |
  alias union |

  def -(other) = dup.subtract(other)
  alias difference -

  def &(other)
    listed = __listed_plainly(other)
    common = listed ? __table.__common_members(listed, -1) : {}
    __each_of(other) { |element| common.__add_member(element) if __table.__has_key(element) } unless listed
    self.class.allocate.__adopt(common)
  end
  alias intersection &

  def ^(other)
    result = dup
    result.__table.__toggle_members(Set === other ? other.__table : __add_all(other, __table.__empty_like))
    result
  end

  def ==(other)
    equal?(other) || (Set === other && compare_by_identity? == other.compare_by_identity? && __table == other.__table)
  end
  alias eql? ==

  def hash = __table.hash

  def __require_set(other) = Set === other ? other : raise(ArgumentError, "value must be a set")

  def subset?(other) = __table <= __require_set(other).__table
  alias <= subset?
  def proper_subset?(other) = __table < __require_set(other).__table
  alias < proper_subset?
  def superset?(other) = __table >= __require_set(other).__table
  alias >= superset?
  def proper_superset?(other) = __table > __require_set(other).__table
  alias > proper_superset?

  def <=>(other)
    return unless Set === other

    return 1 if __table > other.__table

    __table < other.__table ? -1 : (0 if __table <= other.__table)
  end

  def intersect?(other)
    raise ArgumentError, "value must be enumerable" unless Enumerable === other

    listed = __listed(other)
    listed ? !__table.__common_members(listed, 1).empty? : other.any? { |element| __table.__has_key(element) }
  end

  def disjoint?(other) = !intersect?(other)

  def classify
    return to_enum(:classify) { size } unless block_given?

    classes = {}
    each { |element| (classes[yield(element)] ||= self.class.new).add(element) }
    classes
  end

  def divide(&block)
    return to_enum(:divide) { size } unless block
    return Set.new(classify(&block).values) unless block.arity == 2

    elements = to_a
    # Each element's group, as the index of the first in it. The block has to relate two both ways round.
    groups = Array.new(elements.size) { it }
    elements.each_with_index do |later, last|
      last.times do |index|
        next unless yield(elements[index], later) && yield(later, elements[index]) && groups[index] != groups[last]

        kept, joined = [groups[index], groups[last]].minmax
        groups.map! { |group| group == joined ? kept : group }
      end
    end
    index = -1
    Set.new(elements.group_by { groups[index += 1] }.values) { |members| self.class.new(members) }
  end
end
