# Ignoring case, one character and the several that it folds to match each other, in patterns and in classes.
pairs = [%w[ss ß], %w[SS ẞ], %w[sss sß], %w[sss ßs], %w[ss+ ß], %w[(s)s ß], %w[ffi ﬃ], %w[ffi ﬀi], %w[ffi fﬁ], %w[ﬅ ﬆ],
         %w[ﬃ ﬀi], %w[ß ſs], %w[ßs sß], %w[ß+ ssßSS], %w[[ß] ss], %w[[^ß] ss], %w[[a-ÿ] SS], %w[[aß]+ assa], %w[s ß],
         %w[\w ss], %w[İ i], %w[class CLASS], %w[class clas], %w[first FIRſT]]
p(pairs.select { |source, text| Regexp.new("\\A(?:#{source})\\z", "i").match?(text) })
p "die Straße hier"[/STRASSE/i], "x ﬁn".index(/fin/i), "mass, x" =~ /(?<=ass), /i
p Regexp.new("ss".encode("ISO-8859-1"), "i").match?("ß".encode("ISO-8859-1"))
p Regexp.new("ss".encode("UTF-16LE"), "i").match?("ß".encode("UTF-16LE"))
