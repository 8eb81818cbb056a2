# Symbols made from Strings are freed once nothing refers to them. (modes: interpreted, eager)
20_000.times { |index| "passing_#{index}".to_sym }
GC.start
p Symbol.all_symbols.count { |symbol| symbol.start_with?("passing_") } < 1000
