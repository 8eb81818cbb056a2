# Patterns that would backtrack for ever fail in linear time, and the others can be interrupted.
subject = "#{"a" * 1000}!"
patterns = [/^(a*)*$/, /^(a|a)+$/, /^(?:a{1,5}){2,}$/, /a*a*a*a*b/, /^(?:(?=a*)a|a)*$/, /^(?:(?>a+)x|a|a)*$/]
patterns.each { p [it.match?(subject), Regexp.linear_time?(it)] }
p subject.match(/^(a|aa)*$|(a{2})(!)/).captures, subject.encode("EUC-JP").rindex(/(a+)+b|a!/)
p [/(a)\1/, /(?<x>a\g<x>?)/, /(?=(a*))/].map { Regexp.linear_time?(it) }

thread = Thread.new { /^(a*)*\1$/.match?(subject) }
p thread.join(0.05)
thread.kill.join
p thread.status
