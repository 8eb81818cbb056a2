# A NoMethodError describes the receiver by its kind.
require_relative "../support/attempt"

[nil, true, 1, "text", String, Kernel, self].each { |receiver| attempt { receiver.absent } }
attempt { absent }
attempt { absent() }
