# Some core methods go through a subclass's own methods, and others past them.
class Tens < Array
  def each = super { yield it * 10 }
  def fetch(*) = :own
end

class Wide < Range
  def size = 99
end

class Place < Pathname; end
class Word < String; end

def pass(*positional, **keywords) = [positional, keywords]

p Set[10, 1] & Tens[1], Set[10, 1] - Tens[1], Set[5] | Tens[1], Tens[1, 2].fetch_values(0), [1].fetch_values(0, 5) { -it }
p [Wide.new(1, 3), Wide.new(3, 1), Wide.new(1, 3, true)].map { [it.count, it.sum] }
p Place.new("a"), "bab".partition(Word.new("a")).map(&:class), "bab".rpartition(Word.new("a")).map(&:class)
p enum_for(:pass, a: 1).each(2) {}, enum_for(:pass, a: 1).each(2).each {}, enum_for(:pass, 1, a: 1).each {}
