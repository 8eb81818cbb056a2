# A Symbol made at run time has a hash of its own, and gsub asks a String's subclass for to_hash.
name = %w[made at run time].join(" ")
p name.to_sym.hash == name.hash, { name => 1 }.hash == { name.to_sym => 1 }.hash
p "a".gsub(/a/, Class.new(String) { def to_hash = { "a" => "from the table" } }.new("plain"))
