# Whatever is deleted from a Hash, during iteration or not, the rest is found and stays in order.
random = Random.new(1)
[12, 300].product([->(n) { n }, ->(n) { "k#{n}" }, ->(n) { [n] }]) do |range, key_of|
  table = {}
  digest = 0
  2_000.times do |step|
    key = key_of.call(random.rand(range))
    result =
      case random.rand(100)
      when 0...50 then table[key] = step
      when 50...75 then table.delete(key)
      when 75...82 then table[key] = table.delete(key) || 0
      when 82...86 then table.shift
      when 86...94 then table[key]
      when 94 then (table = table.dup).size
      when 95 then table.delete_if { |_, value| value % 5 == 0 }.size
      when 96 then table.each_key { |seen| table.delete(table.keys.last) if seen == key }.size
      when 97 then step % 7 == 0 ? table.clear.size : table.compact.size
      else table.to_a
      end
    digest = (digest * 31 + result.inspect.sum) % 1_000_000_007
  end
  p [digest, table.size, table.all? { |key, value| table[key] == value }]
end
