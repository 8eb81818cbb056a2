# What a weak table gives out is whole, even while a major collection is still clearing the table.

COUNT = 4000
by_number = ObjectSpace::WeakMap.new
by_text = ObjectSpace::WeakKeyMap.new
kept = []
wrong = 0

6.times do |round|
  name = ->(number) { "name #{round} #{number}" }
  old = Array.new(COUNT) do |number|
    by_number[number] = [name[number]]
    by_text[key = name[number]] = number
    [by_number[number], key, -name[number], name[number].to_sym]
  end
  GC.start
  old.clear
  GC.start(immediate_mark: false, immediate_sweep: false)
  found = Array.new(COUNT) do |number|
    Array.new(20) { "garbage " * 20 }
    [by_number[number], by_text.getkey(name[number]), -name[number], name[number].to_sym, (by_number.values.last if number % 100 == 0)]
      .tap { by_number.delete(COUNT - number) }
  end
  GC.start
  found.each_with_index do |(list, key, text, symbol, last), number|
    wrong += 1 unless [list&.first, key, text, symbol.name].compact.uniq == [name[number]]
    wrong += 1 unless text.equal?(-name[number]) && symbol.equal?(name[number].to_sym)
    wrong += 1 unless last.nil? || last.first.start_with?("name ")
  end
  kept << found.size
end
p wrong, kept.sum
