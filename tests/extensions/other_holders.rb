# Declared references, untyped data, hidden objects and C's variables keep what they hold, until exit.
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "holders.c"

$stdout.sync = true
owners = [Object.new, +"string", [], Class.new]
late = untyped
owners.each { store(it, 0, nil) }
4.times { GC.start }

pairs = Array.new(100) { declared("left #{it}", "right #{it}") }
attach(late, "late".dup, [:late])
owners.each { |owner| 100.times { store(owner, it, "value #{it}") } }
$held = "held".dup
Object.send(:remove_const, :Remembered)
churn(full_mark: false)
GC.compact
churn

p pairs.each_with_index.all? { |pair, index| contents(pair) == ["left #{index}", "right #{index}"] }
p contents(late), $held, remembered.name
p owners.map { [look_up(it, 0), look_up(it, 99), look_up(it, 100), it.instance_variables] }.uniq
p ObjectSpace.each_object(Object).all?(&:class)

LAST = farewell
at_exit { puts "at_exit" }
