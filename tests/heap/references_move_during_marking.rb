# Whatever is moved from one old holder to another while a major collection is in progress stays whole.

Box = Struct.new(:item)

class Holder
  attr_accessor :item
end

def variable
  item = nil
  [-> { item }, ->(given) { item = given }]
end

PLACES = 60
LONG = Array.new(6000)
TABLE = (0...3000).to_h { [it, nil] }

# Each is a reader and a writer.
def place(number)
  case number % 9
  when 0 then [-> { LONG[number * 97] }, ->(item) { LONG[number * 97] = item }]
  when 1 then [-> { LONG[number * 97] }, ->(item) { LONG[number * 97, 1] = [item] }]
  when 2 then [-> { TABLE[number * 43] }, ->(item) { TABLE[number * 43] = item }]
  when 3 then Holder.new.then { |holder| [-> { holder.item }, ->(item) { holder.item = item }] }
  when 4 then Box.new.then { |box| [-> { box.item }, ->(item) { box.item = item }] }
  when 5 then (+"text").then { |text| [-> { text.instance_variable_get(:@item) }, ->(item) { text.instance_variable_set(:@item, item) }] }
  when 6 then [nil].then { |list| [-> { list.last }, ->(item) { list.push(item).shift }] }
  when 7 then {}.then { |hash| [-> { hash.keys[0] }, ->(item) { hash.clear.compare_by_identity[item] = 1 }] }
  else variable
  end
end

def item(number)
  case number % 6
  when 0 then "item #{number}"
  when 1 then "item #{number}".to_sym
  when 2 then -"item #{number}"
  when 3 then Object.new.tap { it.define_singleton_method(:to_s) { "item #{number}" } }
  when 4 then Class.new(String).new("item #{number}")
  else "item #{number}#{" " * 2000}"
  end
end

ballast = Array.new(20_000) { [it.to_s] }
places = Array.new(PLACES) { place(it) }
numbers = (0...PLACES).to_a
places.each_with_index { |(_, write), number| write.call(item(number)) }
random = Random.new(7)
wrong = 0
30_000.times do |turn|
  GC.start(immediate_mark: false, immediate_sweep: false) if turn % 3000 == 0
  one, other = Array.new(2) { random.rand(PLACES) }
  taken = places[one][0].call
  places[one][1].call(places[other][0].call)
  places[other][1].call(taken)
  numbers[one], numbers[other] = numbers[other], numbers[one]
  wrong += 1 unless taken.to_s.strip == "item #{numbers[other]}"
  places[one][1].call(item(numbers[one] = turn)) if turn % 50 == 0
end
GC.start
p wrong, places.zip(numbers).all? { |(read, _), number| read.call.to_s.strip == "item #{number}" }, ballast.size
