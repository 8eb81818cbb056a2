# Other threads run and collect while C has given up the lock, and C can take it back.
require_relative "../support/attempt"
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "threads.c"

reader, writer = IO.pipe
waiting = Thread.new { read_unlocked(reader.fileno) }
Thread.pass until waiting.stop?
churn
writer << "x"
p waiting.value, unblocked?
attempt { fail_unlocked }

p call_back(3) { "call #{it}".tap { churn } }
p call_back(2) { |outer| call_back(2) { |inner| [outer, inner] } }
attempt { call_back(5) { raise "at #{it}" if it == 2 } }
p call_back(5) { break :broke }

threads = Array.new(4) { |number| Thread.new { call_back(200) { "#{number} #{it}" } } }
p threads.each_with_index.map { |thread, number| thread.value == Array.new(200) { "#{number} #{it}" } }

work = -> { call_back(2) { Thread.current == Thread.main } }
p start_thread(work).value
