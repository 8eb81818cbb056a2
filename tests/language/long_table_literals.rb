# A long Array literal of small Integers and nils is copied from one table. Each copy is an Array of its own.
eval "def table = [#{[*-50..50, nil, 2**31 - 1, -(2**31)].map(&:inspect).join(", ")}]"
eval "def wider = [#{[*1..100, 2**31].join(", ")}]"
first, second = table, table
first[0] = :changed
second.pop
p first.first(2), second.last(2), table.size, table.first(2), table.last(3), table.frozen?, table.equal?(table), wider.last
p Array.new(5000) { table.sort_by!(&:to_i).shift }.uniq, table.first
