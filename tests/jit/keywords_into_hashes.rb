# Keywords that a compiled call gathers into a Hash make a fresh one, which reads as any other does.
def options(first, given = {}) = [first, given[:a], given[:missing], given.key?(:b), given.fetch(:b, 0), given.fetch(:c) { -1 }]
def rest(a: 0, **others) = others.merge!(a:)
def keep(given) = given

kept = Array.new(3000) { |index| [options(1, a: index % 2, b: 2), options(2), rest(a: 1, z: 2), rest, keep(a: 1)] }
p kept.uniq, kept.map(&:last).uniq(&:object_id).size

table = { "a" => 1, [1] => 2, 1.5 => 3, nil => 4 }
defaulted = Hash.new { |_, key| key }
keys = ["a", "b", [1], 1.5, nil, :c]
p Array.new(3000) { |index| key = keys[index % 6]; [table[key], table.key?(key), table.fetch(key, 0), defaulted[key]] }.uniq
p Array.new(3000) { table.map { |_, value| value } + table.each_with_object([]) { |(_, value), all| all << value } }.uniq
