# sub, gsub and scan expand templates, set the last match and survive a block that changes the receiver.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

p "abc".sub(/(b)/, '[\1\0\\\\\`\\\'\q\2]'), "ab".gsub(/(?<x>a)/, '\k<x>\k<x>'), "aé".gsub("", "-"), "abc".gsub(/b*/, "-"), "a.b".gsub(".", "!"), $~
p "abc".gsub(/[ab]/, "a" => 1), "a1b2".gsub(/(\d)/) { $1.succ }, $~, (+"a").sub!(/z/, ""), $~, "abab".gsub(/a/).to_a
p "a1b22".scan(/\d+/), "a1b".scan(/([a-z])(\d)?/), "ab".scan(//), "aaa".scan("aa")
"ab".scan(/./) { print $~.begin(0) }
puts
text = +"a" * 300
show { text.gsub!(/a/) { text.clear } }
text = +"abc"
show { text.sub!(/a/) { text.freeze && "" } }
show { "a".sub(/a/) }
show { "a".sub(/a/, '\k<no>') }
show { "\xFF".gsub(/a/, "") }
