# A moved String, Array or Hash is refused as an argument too, and what was running over it goes on safely.
require_relative "../support/attempt"
Warning[:experimental] = false

def moved(value) = value.tap { Ractor.new { Ractor.receive }.send(it, move: true).join }
def keywords(**given) = given

[3, 300].each do |size|
  text, list, table = ["a" * size, Array.new(size, &:to_s), size.times.to_h { [it, it.to_s] }].map { moved(it) }
  GC.start
  GC.compact
  attempt { "b" + text }
  attempt { "abc".include?(text) }
  attempt { "<#{text}>" }
  attempt { Integer(text) }
  attempt { [1] + list }
  attempt { [[*list].size, [list].flatten.size] }
  attempt { {}.merge(table) }
  attempt { keywords(**table) }
  p [text, list, table].map { [String === it, Array === it, Hash === it, Ractor::MovedObject === it] }.uniq
end
