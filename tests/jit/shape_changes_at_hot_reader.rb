# A hot reader finds its variable wherever another shape keeps it.
class Record
  def initialize(names) = names.each { instance_variable_set(it, it.size) }
  def value = @value || -1
end
records = [%i[@value], %i[@a @value], %i[@a], %i[@a @b @c @d @e @f @g @h @i @value]].map { Record.new(it) }
total = 0
30_000.times do |i|
  total += records[i < 20_000 ? 0 : i & 3].value
  records[0].remove_instance_variable(:@value) if i == 28_000
end
p total
