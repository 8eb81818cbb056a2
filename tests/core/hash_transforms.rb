# Hashes are merged, filtered and transformed in order.
require_relative "../support/attempt"
hash = { a: 1, b: nil, c: 3 }
attempt { [hash.merge({ c: 4 }, { d: 5 }) { |_, old, new| old + new }, hash.slice(:c, :a, :z), hash.except(:a), hash.compact, hash.invert, hash.flatten, hash.key(3), hash.assoc(:a)] }
attempt { [hash.select { |_, value| value }, hash.reject { |key| key == :a }, hash.dup.select! { true }, hash.transform_values(&:to_s), hash.to_h { |key, value| [value, key] }] }
attempt { [hash.transform_keys({ a: :z }, &:to_s), hash.dup.transform_keys!(&:succ), hash.map { |key, value| [value, key] }, hash.min_by { |key, _| key }, hash.any? { |_, value| value.nil? }] }
attempt { [hash == { c: 3, b: nil, a: 1.0 }, hash.eql?({ c: 3, b: nil, a: 1.0 }), hash.hash == hash.to_a.reverse.to_h.hash, { a: 1 } < hash, hash >= hash, hash.sum { |_, value| value.to_i }] }
attempt { hash.merge(1) }
attempt { hash.to_h { 1 } }
