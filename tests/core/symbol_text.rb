# Symbols read as text, and are quoted only when they must be.
p %w[a a? a= a?= A @a @@a @ @1 $a $1 $~ $-w $ + +@ [] []= = && ! 9a é].push("", "a b", "a\n").map(&:to_sym)
p :abc[1..], :abc.size, :abc.upcase, :az.succ, :a <=> :b, :a <=> "b", :abc =~ /(c)/, $1, :abc.start_with?("a"), :a.encoding
p :a.name.equal?(:a.name), :a.name.frozen?, :A.casecmp?(:a), :upcase.to_proc.call("a"), (-"a".dup).equal?(-"a".dup)
