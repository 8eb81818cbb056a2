# A Symbol made from data lasts while anything refers to it, and for good once it names something.
def made(name) = :"made_#{name}"
def churn = (2.times { |round| 2000.times { :"other_#{round}_#{_1}" }; GC.start })
Point = Struct.new(:x)

local = made(1)
holders = [[made(2)], { made(3) => made(4) }, Point.new(made(5)), made(6).to_proc, (made(7)..made(8))]
captured = made(9).then { |name| -> { name } }
$global = made(10)
fiber = Fiber.new { made(11).tap { Fiber.yield } }.tap(&:resume)
error = (Object.new.send(made(12)) rescue $!)
ghost = Class.new { def respond_to_missing?(*) = true }.new.method("made_#{13}")
type = Class.new
type.define_method("made_#{14}") { 14 }
type.const_set("Made#{15}", 15)
type.class_variable_set("@@made#{16}", 16)
object = type.new.tap { _1.instance_variable_set("@made#{17}", 17) }
record = Struct.new(*[18, 19].map { "made_#{_1}" }.map(&:to_sym))
inner = Module.new.set_temporary_name("fake<#{20}>").const_set(:Inner, Module.new)
Thread.current["made_#{21}"] = 21
hash_before = made(22).hash
weak = ObjectSpace::WeakMap.new
100.times { weak[made("weak#{_1}")] = made("value#{_1}") }
churn
GC.compact

p local, local.equal?(made(1)), holders.values_at(0, 1, 2, 4), holders[3].inspect[/&:\w+/], holders[1][made(3)]
p captured.call, $global, fiber.resume, error.name.to_sym, ghost.name
p type.instance_methods(false), type.constants, type.class_variables, object.instance_variables, record.members
p object.send("made_#{14}"), inner.name, Thread.current.keys.grep(/made/)
p made(22).hash == hash_before
p weak.size < 50, weak.keys.all? { _1.start_with?("made_weak") }
p Symbol.all_symbols.count { _1.start_with?("other_") } < 1000

# A method that is defined after it was asked for is found.
late = made(24)
p object.respond_to?(late), (object.send(late) rescue $!.class)
type.define_method(late) { 24 }
p object.respond_to?(late), object.send(late)
