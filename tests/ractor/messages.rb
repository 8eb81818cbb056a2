# Ractors exchange copies, or move what they send, through ports.
Warning[:experimental] = false
Thread.report_on_exception = false

def attempt
  p yield
rescue Exception => e # rubocop:disable Lint/RescueException
  p [e.class, e.message, e.cause&.class]
end

results = Ractor::Port.new
workers = Array.new(3) do |n|
  Ractor.new(results, n, name: "worker #{n}") do |port, id|
    port << [id, receive.sum]
    name
  end
end
workers.each_with_index { |worker, n| worker << [n, 10] }
p Array.new(3) { results.receive }.sort, workers.map(&:value)

original = {[+"key"] => [+"value"]}
original[:itself] = original
copy = Ractor.new(original) { it }.value
p copy[["key"]], copy[:itself].equal?(copy), copy[["key"]].equal?(original[["key"]])

text = +"moved"
attempt { Ractor.new { receive }.send([text], move: true).value }
attempt { text.size }
attempt { Ractor.new(proc {}) {} }
attempt { Ractor.new { raise IndexError }.join }
attempt { Ractor.new(results, &:receive).value }
attempt { Ractor.select(Ractor.new { 4 }, results).last }
attempt { results.close << 1 }

watcher = Ractor::Port.new
Ractor.new {}.monitor(watcher)
p watcher.receive

Ractor[:local] = 1
p Ractor.new { [Ractor[:local], Ractor.store_if_absent(:local) { 2 }, Ractor.main?, Thread.list.size] }.value
