# A backtrace location's node id leads to the node that failed in Prism's tree. (modes: interpreted)
require "prism"
require_relative "../support/attempt"
Tree = RubyVM::AbstractSyntaxTree

def show(source)
  eval(source, TOPLEVEL_BINDING.dup, "sample.rb")
rescue StandardError => e
  tree = Prism.parse(source).value
  nodes = e.backtrace_locations.select { it.path == "sample.rb" }.map do |location|
    tree.breadth_first_search { it.node_id == Tree.node_id_for_backtrace_location(location) }
  end
  p(nodes.map { [it.type, it.slice] })
end

DATA.each_line(chomp: true) { show(it) }
show("a = [#{"1.abs, " * 300}]; a.sum(nil.foo)")

def broken = 1.succ + nil.size
begin
  broken
rescue NameError => e
  p ErrorHighlight.spot(e).slice(:first_column, :last_column, :snippet)
  attempt { Tree.of(e.backtrace_locations.first) }
end
p Tree.of(method(:puts))
attempt { Tree.of(1) }
attempt { Tree.node_id_for_backtrace_location(1) }
__END__
1.abs.foo.bar
x = 1; x + nil
1.abs + 2.abs / 0
nil[1]
x = nil; x[1] = 2
y = (nil.a = 2)
x = nil; x.a += 1
x = nil; x[0] ||= 1
x = nil; x += 1
Missing
Object::Missing
unknown
if 1.abs && nil.foo then 2 end
while !nil.foo do end
"a#{1.abs}#{nil.foo}"
[1].each { |x| x.foo }
def needs(a) = a; needs
->(a) {}.call
def gives = yield(1); gives { raise "no" }
def up = super; up
Object.new(1)
1&.foo
case 1 when nil.foo then 2 end
1 => String
for i in nil do end
class Sample < 1; end
{ a: 1, **2 }
@@a
-nil
