# public_send is in backtraces, hot or not.
def labels = caller_locations(1, 2).map(&:label)
class Object; public :labels; end
def ask(object) = object.public_send(:labels)

p Array.new(3000) { ask(1) }.uniq
