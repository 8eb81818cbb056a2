# Combining, comparing and dividing Sets.
class Set
  def |(other) = dup.merge(other)
  alias + |
  alias union |

  def -(other) = dup.subtract(other)
  alias difference -

  def &(other)
    result = self.class.new
    walked, searched = Set === other && other.size > size ? [self, other] : [other, self]
    __each_of(walked) { |element| result.add(element) if searched.include?(element) }
    result
  end
  alias intersection &

  def ^(other)
    result = dup
    (Set === other ? other : Set.new(other)).each { |element| result.add(element) unless result.delete?(element) }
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

    order = size <=> other.size
    order if order > 0 ? superset?(other) : subset?(other)
  end

  def intersect?(other)
    raise ArgumentError, "value must be enumerable" unless Enumerable === other

    walked, searched = Set === other && size < other.size ? [self, other] : [other, self]
    walked.any? { |element| searched.include?(element) }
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
    neighbours = elements.map do |from|
      elements.each_index.select { |index| !from.equal?(elements[index]) && yield(from, elements[index]) }
    end
    reach = elements.each_index.map do |start|
      reached = [start]
      reached.each { |index| reached.concat(neighbours[index] - reached) }
    end
    groups = reach.each_with_index.map { |reached, start| reached.select { |index| reach[index].include?(start) }.sort }
    Set.new(groups.uniq) { |group| self.class.new(elements.values_at(*group)) }
  end
end
