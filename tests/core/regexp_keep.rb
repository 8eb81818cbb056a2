# `=~` gives where the pattern began to match, even if `\K` starts the match later.
p "éxab" =~ /a\Kb/, $~.begin(0), $&
p(/a\Kb/ =~ "éxab", /a\Kb/ =~ "b", /\K/ =~ "", /a/ =~ nil)
p "éxab".index(/a\Kb/)
