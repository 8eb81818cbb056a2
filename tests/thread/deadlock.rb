# When every thread waits for another, the main one gets a fatal error.
begin
  Thread.new { Queue.new.pop }.join
rescue Exception => e
  p e.class, e.message[/.*/]
end
