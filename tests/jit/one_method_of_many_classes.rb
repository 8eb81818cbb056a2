# A site that sees many classes with one method follows overrides, visibility, removal and new classes.
class Node
  attr_reader :kind

  def initialize(kind) = @kind = kind
  def leaf? = kind.even?
  def describe = "#{leaf?} #{block_given?} #{is_a?(Comparable)}"
  define_method(:twice) { kind * 2 }
end
CLASSES = Array.new(20) { Class.new(Node) }
NODES = CLASSES.each_with_index.map { |kind, index| kind.new(index) }

def survey(nodes)
  nodes.map do |node|
    [node.kind, node.leaf?, node.describe, node.twice, node.send(:kind), Comparable === node, node.class.equal?(Node)]
  rescue NoMethodError => error
    error.message[/\A\w+ method '\w+\??'/]
  end
end

def show = puts(Array.new(600) { survey(NODES) }.uniq.map { it.values_at(3, 4, 5, -1).inspect })

show
CLASSES[3].define_method(:leaf?) { :overridden }
show
CLASSES[4].send(:private, :kind)
show
CLASSES[5].include(Comparable)
show
CLASSES[3].remove_method(:leaf?)
CLASSES[5].undef_method(:twice)
show
NODES << Struct.new(:kind).new(1)
show
NODES[-1] = Node.new(7).tap { it.instance_variable_set(:@other, 1) }.extend(Comparable)
GC.start
show
Node.class_eval { def kind = -@kind }
show
