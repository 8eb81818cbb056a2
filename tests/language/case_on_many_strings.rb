# A `case` with many String literals picks the clause that its tests would.
eval <<~RUBY
  def pick(key)
    case key
    #{Array.new(20) { "when 'key#{_1}' then #{_1}" }.join("\n")}
    when "key3", "é", "" then :late
    when 7, :key1, nil then :immediate
    else :other
    end
  end
RUBY
converts = Class.new { def to_str = "key2"; def ==(other) = other == "key2" }.new
keys = ["key0", "key19", "key3", "é", "é".b, "key4".b, "key5".encode("UTF-16LE").b, "key6".dup.force_encoding("UTF-16LE"),
        "".encode("UTF-16LE"), "absent", 7, 7.0, :key1, nil, false, Class.new(String).new("key8"), converts]
p Array.new(30) { keys.map { pick(_1) } }.uniq
String.prepend(Module.new { def ===(other) = other == "absent" })
p keys.map { pick(_1) }
