# Coverage counts the lines, branches and methods of files that are loaded after it is set up.
require "coverage"

FILE = File.expand_path("fixtures/covered.rb", __dir__)

def measure(...)
  Coverage.start(...)
  load FILE
  Coverage.result.fetch(FILE)
end

result = measure(:all)
p result[:lines], result[:methods].sort_by { it.first[2] }
result[:branches].each { p it }
p measure == result[:lines], measure(oneshot_lines: true)[:oneshot_lines].uniq, Coverage.line_stub(FILE).count(0)

Coverage.setup(lines: true)
load FILE
Coverage.resume
500.times { classify(it) }
Coverage.suspend
classify(0)
p Coverage.result(stop: false, clear: true).dig(FILE, :lines).first(7), Coverage.result.dig(FILE, :lines).first(7)

begin
  Coverage.result
rescue RuntimeError => e
  puts e.message
end
