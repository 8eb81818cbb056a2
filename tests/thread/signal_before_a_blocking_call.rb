# A signal ends a wait for a child, however shortly before that wait it arrives.
class Signalled < StandardError; end

requests, request = IO.pipe
parent = Process.pid
child = fork do
  request.close
  Process.kill(:USR1, parent) while requests.read(1)
end
trap(:USR1) { raise Signalled }

served = 200.times.count do |round|
  request.syswrite(".")
  (round * 5).times { nil }
  Process.wait(child)
rescue Signalled
  true
end
request.close
Process.wait(child)
p served
