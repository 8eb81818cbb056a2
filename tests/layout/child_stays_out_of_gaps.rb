# A child does not allocate between its parent's objects, in the heap or outside it. (modes: default) (collectors: boule)
require_relative "../support/sharing"

def report(kind, parents)
  GC.start
  child = fork do
    own = Array.new(parents.size / 8) { yield it }
    copied = private_kilobytes
    puts copied <= 12_000 ? "#{own.size} #{kind} in new pages" : "#{kind}: #{copied} kB copied"
  end
  Process.wait(child)
end

def with_gaps(count, &) = Array.new(count, &).select.with_index { |_, index| index % 8 != 0 }

make_array = ->(number) { Array.new(30, number) }
make_regexp = ->(number) { Regexp.new("(a|b)+#{number}").tap { it.match?("a") } }
arrays, regexps = with_gaps(160_000, &make_array), with_gaps(40_000, &make_regexp)
report("Arrays", arrays, &make_array)
report("Regexps", regexps, &make_regexp)
