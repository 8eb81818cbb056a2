# Boule's own output: a dead node that the interpreter once handled does not keep all its successors. (modes: eager)
class Node; attr_accessor :successor; end
def advance(node) = node.successor = Node.new
def batch = 50_000.times { $last = advance($last) }
$last = Node.new
30.times { batch; GC.start(full_mark: false) }
p ObjectSpace.each_object(Node).count < 500_000
