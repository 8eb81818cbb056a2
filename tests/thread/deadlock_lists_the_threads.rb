# The message of a deadlock says where each thread is waiting.
queue = Queue.new
waiter = Thread.new { queue.pop }
begin
  waiter.join
rescue Exception => e # rubocop:disable Lint/RescueException
  puts e.message.scan(/\d threads|sleep_forever|\d+:in '.*'/)
end
