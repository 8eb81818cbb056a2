# `$@` takes from an exception's own `backtrace` what `set_backtrace` would.
require_relative "../support/attempt"

["one line", :neither].each do |answer|
  raise Class.new(StandardError) { define_method(:backtrace) { answer } }
rescue StandardError
  attempt { $@ }
end
