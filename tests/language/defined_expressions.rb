# `defined?` names the kind of an expression without running it.
def probe = [defined?(yield), defined?(super)]
local = @set = 1
p [defined?(local), defined?(@set), defined?(@unset), defined?($unset), defined?(String), defined?(Absent::Inner)]
p [defined?(puts), defined?(1.absent), defined?(local = 2), defined?(self), defined?(nil), defined?(1 + 1)]
p probe, probe { 1 }, local
