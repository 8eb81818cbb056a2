# A block that a hot callee starts to keep still writes its caller's variable.
KEPT = []
def visit(i, &block)
  KEPT << block if i == 25_000
  yield
end

def count(i)
  calls = 0
  visit(i) { calls += 1 }
  KEPT.last&.call
  calls
end
seen = Hash.new(0)
30_000.times { seen[count(it)] += 1 }
p seen, KEPT.last.call
