# A look-behind can call a group of fixed length.
p(/(a)(?<=\g<1>)b/.match("ab"), /(?<x>ab){0}(?<=\g<x>)c/.match("abc"), /(a)(?<!\g<1>)b/.match("ab"))
["(a+)(?<=\\g<1>)", "(a|bc)(?<=\\g<1>)", "(a(?<=\\g<1>))"].each { p((Regexp.new(it) rescue $!.class)) }
p "\u20C1".match?(/\p{Age=17.0}/), "\u20C1".match?(/\p{Age=16.0}/)
