# JSON.generate writes each kind of value, takes its options, and refuses what JSON cannot hold.
require "json"

Money = Struct.new(:cents) do
  def to_json(*arguments) = { "cents" => cents }.to_json(*arguments)
end

data = { a: [1, 2**70, 1.0, 1e15, 1e-9, -1e-10, 0.1], "b" => { nil => nil, 3 => :c }, d: [], e: {}, f: Money.new(5), g: 1..2 }
puts JSON.generate(data), JSON.pretty_generate(data), data.to_json, nil.to_json, "a\"\\\e\x7f".to_json, :a.to_json
puts JSON.generate("é😀</\u2028", script_safe: true), JSON.generate("é😀", ascii_only: true), JSON.generate("é".encode("ISO-8859-1"))
puts JSON.generate([JSON::Fragment.new("[ 1 ]"), Float::NAN], allow_nan: true), JSON.dump(data[:a])
puts JSON::Coder.new { |object, is_key| "#{object.class} #{is_key}" }.dump({ 1 => 1..2, b: :c })
p JSON::State.new(indent: " ", max_nesting: 3, strict: true).to_h

circular = []
circular << circular
[[Float::NAN], ["\xff"], [circular], [1..2, { strict: true }], [{ a: 1, "a" => 2 }, { allow_duplicate_key: false }]].each do |arguments|
  JSON.generate(*arguments)
rescue JSON::JSONError => error
  p error
end
